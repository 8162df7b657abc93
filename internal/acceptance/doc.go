// Package acceptance holds the tests that run a whole gateway between a
// recording model and recording servers, and judge it by what those received.
package acceptance
