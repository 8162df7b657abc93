package text

import (
	"slices"
	"testing"
)

func TestPrintableDisarmsTerminalControls(t *testing.T) {
	got := Printable("é\t東京\n\x1b[2J\r\u009b\u202e\U000e0041")
	if want := "é\t東京\n" + `\x1b[2J\r\u009b\u202e\U000e0041`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Line("one\n  two three", 9); got != "one two …" {
		t.Errorf("Line = %q", got)
	}
}

func TestPrefixEndsOnACharacter(t *testing.T) {
	if got := Prefix("a東京", 6); got != "a東" {
		t.Errorf("got %q", got)
	}
}

func TestNearestIgnoresCaseAndSeparators(t *testing.T) {
	if got := Nearest("allowedTools", []string{"allow_urls", "denied_tools", "allowed_tools"}); got != "allowed_tools" {
		t.Errorf("got %q", got)
	}
}

func TestMentionWantsTheWholeIdentifier(t *testing.T) {
	for prose, want := range map[string]int{
		"use `get_contact`.": 5, "crm__get_contact": 5, "请用get_contact": 6,
		"get_contact_details": -1, "forget_contact": -1, "get_contacts or get_contact": 16,
	} {
		if got := Mention(prose, "get_contact"); got != want {
			t.Errorf("%q: got %d, want %d", prose, got, want)
		}
	}
}

func TestSentences(t *testing.T) {
	got := Sentences("Use v1.2, e.g. this. Really?  Yes\n1. First item\n- second")
	if want := []string{"Use v1.2, e.g. this. ", "Really?  ", "Yes\n", "1. First item\n", "- second"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWrapCountsCharactersAndSplitsNoWord(t *testing.T) {
	if got, want := Wrap("été à Aix-en-Provence ou non", 5), []string{"été à", "Aix-en-Provence", "ou", "non"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEscapeJSONUsesSurrogatePairs(t *testing.T) {
	if got, want := EscapeJSON([]byte("[\n\"é\u009b\U000e0041\"]"), IsInvisible), "[\n"+`"é\u009b\udb40\udc41"]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
