package oauth

import "time"

// SetClock replaces the account's clock, before its first use.
func (a *Account) SetClock(now func() time.Time) { a.now = now }
