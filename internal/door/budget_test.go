package door

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/fault"
)

func TestLargeBodiesShareABudgetThatSmallOnesEscape(t *testing.T) {
	const limit = 1 << 20
	var budget Budget
	read := func(body io.Reader) (*Share, string, error) {
		share, w := budget.Open(httptest.NewRequest("POST", "/", body), limit), httptest.NewRecorder()
		_, err := ReadBody(w, &share.Request, limit)
		return share, w.Header().Get("Retry-After"), err
	}
	sized := func(n int) io.Reader { return strings.NewReader(strings.Repeat("x", n)) }

	first, _, err := read(sized(limit))
	if err != nil {
		t.Fatal(err)
	}
	for name, body := range map[string]io.Reader{"sized": sized(limit / 2), "chunked": io.MultiReader(sized(limit / 2))} {
		if _, retry, err := read(body); err == nil || fault.From(err).Kind != fault.RateLimited || retry != "1" {
			t.Errorf("a %s body past the budget: %v, Retry-After %q", name, err, retry)
		}
	}
	small, _, err := read(sized(freeBytes))
	if err != nil {
		t.Errorf("a small body: %v", err)
	}
	if _, err := io.ReadAll(Meter(&small.Request, io.NopCloser(sized(limit)))); err == nil {
		t.Error("a small body was expanded past the budget")
	}
	first.Release()

	list := strings.Repeat("0,", limit/8)
	alone, _, err := read(strings.NewReader(list))
	if _, _, second := read(strings.NewReader(list)); err != nil || second == nil {
		t.Errorf("two bodies of many small values: %v, then %v", err, second)
	}
	alone.Release()
	if left := budget.spent.Load(); left != 0 {
		t.Errorf("%d bytes were not given back", left)
	}
}

type timedWriter struct {
	http.ResponseWriter
	deadline time.Time
}

func (w *timedWriter) SetWriteDeadline(t time.Time) error {
	w.deadline = t
	return nil
}

func TestAnAnswerPastTheBudgetMustBeReadQuickly(t *testing.T) {
	const limit = 1 << 20
	var budget Budget
	send := func(size int) (hurried bool, sent func()) {
		w := new(timedWriter)
		sent = Sending(w, &budget.Open(httptest.NewRequest("POST", "/", nil), limit).Request, size)
		return time.Until(w.deadline) <= hurriedWriteTimeout, sent
	}
	first, sent := send(2 * limit)
	second, _ := send(limit / 2)
	small, _ := send(freeBytes)
	sent()
	if later, _ := send(limit); first || !second || small || later {
		t.Errorf("hurried: the first %v, the second %v, a small one %v, one after the first %v", first, second, small, later)
	}
}
