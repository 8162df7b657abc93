package door

// Fate is what becomes of a request's field. The values are the documentation's words.
type Fate string

// The fates.
const (
	Translated Fate = "translated"
	Passed     Fate = "passed to Responses providers"
	Dropped    Fate = "dropped with a warning"
	Refused    Fate = "refused"
)

// NoLogprobs is why a request for log probabilities is [Dropped].
const NoLogprobs = "log probabilities are not returned"
