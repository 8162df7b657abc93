package lexicon

import "strings"

// Inflections are generated, not stemmed away, because the form matters:
// "delete" is a promise and "deleted" is not. A few spellings that do not
// exist are generated too, and do no harm.

type inflection struct {
	spelling string
	form     Form
}

func inflectEnglish(base, participle string) []inflection {
	forms := []inflection{{base, Base}, {Pluralise(base, English), Finite}}
	if participle != "" {
		forms = append(forms, inflection{participle, Participle})
	}
	stems := []string{strings.TrimSuffix(base, "e")}
	switch last := base[len(base)-1:]; {
	case endsInConsonantY(base):
		return append(forms, inflection{base + "ing", Gerund}, inflection{base[:len(base)-1] + "iable", Participle}, inflection{base[:len(base)-1] + "ied", Participle})
	case strings.HasSuffix(base, "ee"):
		stems = []string{base}
	case strings.Contains("bgklmnprt", last):
		stems = append(stems, base+last)
	}
	for _, stem := range stems {
		forms = append(forms, inflection{stem + "ing", Gerund}, inflection{stem + "able", Participle})
		if participle == "" {
			forms = append(forms, inflection{stem + "ed", Participle})
		}
	}
	return forms
}

// conjugations gives, for the first ending that matches an infinitive, the
// endings of: il, ils, vous, the present participle and the past participle.
const conjugations = `
mettre  met     mettent   mettez   mettant   mis
prendre prend   prennent  prenez   prenant   pris
soudre  sout    solvent   solvez   solvant   solu
indre   int     ignent    ignez    ignant    int
dre     d       dent      dez      dant      du
crire   crit    crivent   crivez   crivant   crit
uire    uit     uisent    uisez    uisant    uit
lire    lit     lisent    lisez    lisant    lu
aire    ait     aient     ayez     ayant     ait
aitre   ait     aissent   aissez   aissant   u
suivre  suit    suivent   suivez   suivant   suivi
clure   clut    cluent    cluez    cluant    clus
clore   clot    closent   closez   closant   clos
pre     pt      pent      pez      pant      pu
savoir  sait    savent    sachez   sachant   su
mouvoir meut    meuvent   mouvez   mouvant   mu
voir    voit    voient    voyez    voyant    vu
tenir   tient   tiennent  tenez    tenant    tenu
venir   vient   viennent  venez    venant    venu
courir  court   courent   courez   courant   couru
vrir    vre     vrent     vrez     vrant     vert
ir      it      issent    issez    issant    i
yer     ie      ient      yez      yant      ye
eler    elle    ellent    elez     elant     ele
ger     ge      gent      gez      geant     ge
er      e       ent       ez       ant       e`

func inflectFrench(infinitive string) []inflection {
	forms := []inflection{{infinitive, Base}}
	for line := range Lines(conjugations) {
		ending, _, _ := strings.Cut(line, " ")
		stem, ok := strings.CutSuffix(infinitive, ending)
		if !ok {
			continue
		}
		endings := strings.Fields(line)[1:]
		for i, form := range []Form{Finite, Finite, Base, Gerund} {
			forms = append(forms, inflection{stem + endings[i], form})
		}
		for _, agreement := range []string{"", "e", "s", "es"} {
			forms = append(forms, inflection{stem + endings[4] + agreement, Participle})
		}
		able := stem + strings.TrimSuffix(endings[3], "ant") + "able"
		forms = append(forms, inflection{able, Participle}, inflection{able + "s", Participle})
		break
	}
	return forms
}

// Pluralise returns the regular plural of a lower-case noun.
func Pluralise(noun string, lang Language) string {
	switch {
	case lang == French && endsIn(noun, "s", "x", "z"):
		return noun
	case lang == French && endsIn(noun, "eau", "eu"):
		return noun + "x"
	case lang == French && endsIn(noun, "al"):
		return noun[:len(noun)-1] + "ux"
	case lang == English && endsIn(noun, "s", "x", "z", "ch", "sh"):
		return noun + "es"
	case lang == English && endsInConsonantY(noun):
		return noun[:len(noun)-1] + "ies"
	}
	return noun + "s"
}

// singular undoes the regular plural of a word that the lexicon does not know.
func singular(word string) string {
	switch {
	case len(word) < 4 || endsIn(word, "ss", "us", "is"):
		return word
	case endsIn(word, "ies"):
		return word[:len(word)-3] + "y"
	case endsIn(word, "sses", "xes", "ches", "shes"):
		return word[:len(word)-2]
	case endsIn(word, "s", "eaux"):
		return word[:len(word)-1]
	case endsIn(word, "iaux"):
		return word[:len(word)-2] + "l"
	}
	return word
}

func endsIn(word string, endings ...string) bool {
	for _, ending := range endings {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

func endsInConsonantY(word string) bool {
	return endsIn(word, "y") && !endsIn(word, "ay", "ey", "oy", "uy")
}
