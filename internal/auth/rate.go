package auth

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
)

// newLimiters lets each profile spend a whole period's requests at once.
func newLimiters(profiles []*config.Profile) map[string]*rate.Limiter {
	limiters := map[string]*rate.Limiter{}
	for _, p := range profiles {
		if limit := p.RateLimit; limit.Requests > 0 {
			limiters[p.Name] = rate.NewLimiter(rate.Limit(float64(limit.Requests)/limit.Per.Seconds()), limit.Requests)
		}
	}
	return limiters
}

// spend counts one request. A refused one costs nothing.
func (a *Authenticator) spend(profile string) error {
	limiter := a.limiters[profile]
	if limiter == nil || limiter.Allow() {
		return nil
	}
	seconds := max(1, math.Ceil((1-limiter.Tokens())/float64(limiter.Limit())))
	wait := time.Duration(seconds) * time.Second
	err := fault.New(fault.RateLimited, "profile %q is over its rate_limit; try again in %s", profile, wait)
	err.RetryAfter = wait
	return err
}
