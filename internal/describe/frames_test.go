package describe_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// verbForms gives a tool of shop.json and its verb in the forms v, s, g, p, n, i and N (with an article).
var verbForms = map[string][]string{
	"en": {
		"create_product,create,creates,creating,created,creation",
		"update_product,edit,edits,editing,edited,editing",
		"delete_product,delete,deletes,deleting,deleted,deletion",
		"update_product,update,updates,updating,updated,modification",
		"create_product,add,adds,adding,added,creation",
		"delete_product,remove,removes,removing,removed,removal",
	},
	"fr": {
		"create_product,créer,crée,,créés,création,créez,la création",
		"update_product,modifier,modifie,,modifiés,modification,modifiez,la modification",
		"delete_product,supprimer,supprime,,supprimés,suppression,supprimez,la suppression",
		"update_product,mettre à jour,met à jour,,mis à jour,mise à jour,mettez à jour,la mise à jour",
		"create_product,ajouter,ajoute,,ajoutés,ajout,ajoutez,l'ajout",
		"delete_product,effacer,efface,,effacés,effacement,effacez,l'effacement",
	},
}

var elision = regexp.MustCompile(`\b([dDnN])e ([ae])`)

func fill(frame, lang string, verbs [2][]string) string {
	pairs := map[string][]string{"en": {"{o}", "products", "{a}", "product"}, "fr": {"{o}", "produits", "{a}", "produit"}}[lang]
	for i, forms := range verbs {
		for j, form := range forms[1:] {
			pairs = append(pairs, "{"+"12"[i:i+1]+"vsgpniN"[j:j+1]+"}", form)
		}
	}
	sentence := strings.NewReplacer(append(pairs, `\n`, "\n")...).Replace(frame)
	if lang == "fr" {
		sentence = elision.ReplaceAllString(sentence, "$1’$2")
	}
	_, size := utf8.DecodeRuneInString(sentence)
	return strings.ToUpper(sentence[:size]) + sentence[size:]
}

// Each verb of a frame is checked on its own, so that a list cannot pass on its first item.
func TestEveryVerbOfAFrameHasItsStance(t *testing.T) {
	data, err := os.ReadFile("testdata/frames.txt")
	if err != nil {
		t.Fatal(err)
	}
	shop := load(t, "shop")
	for line := range lexicon.Lines(string(data)) {
		lang, stance, frame := line[:2], line[3], line[5:]
		forms := verbForms[lang]
	frame:
		for i := range forms {
			verbs := [2][]string{strings.Split(forms[i], ","), strings.Split(forms[(i+1)%len(forms)], ",")}
			sentence := fill(frame, lang, verbs)
			for _, description := range []string{sentence, strings.ToUpper(text.Fold(sentence))} {
				for _, verb := range verbs {
					reading := describe.Read(description, scope(t, shop, "search_*", "get_*", "list_*", verb[0]))
					overpromises, contradicts := len(reading.Overpromises()) > 0, len(reading.Contradictions()) > 0
					if overpromises != (stance == '+') || contradicts != (stance == '-') {
						t.Errorf("%c %q with %s: overpromise %t, contradiction %t", stance, description, verb[0], overpromises, contradicts)
						break frame
					}
				}
			}
		}
	}
}
