package upstream

import "errors"

var errDismissed = errors.New("the server's entry has changed or left the configuration")

// KeepCommands ends the child of every command but these, each as soon as nothing
// is using it. Left to go idle, it would keep its old credentials, and any port
// or lock that its successor needs.
func (p *Pool) KeepCommands(keys map[Key]bool) {
	commands := map[Key]*Server{}
	p.mu.Lock()
	for key, held := range p.servers {
		if s := held.Value(); s != nil && s.endpoint.URL == nil {
			commands[key] = s
		}
	}
	p.mu.Unlock()
	for key, s := range commands {
		s.mu.Lock()
		s.dismissed = !keys[key]
		s.endIfDismissed()
		s.mu.Unlock()
	}
}

// endIfDismissed needs s.mu.
func (s *Server) endIfDismissed() {
	if s.dismissed && s.busy == 0 && s.session != nil {
		s.session.end(errDismissed)
	}
}
