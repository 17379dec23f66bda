package node

import "example.com/eddy/internal/strategy"

// StrategyNames returns those of its strategies, each after those that it reads.
func (e *Edition) StrategyNames() (names []string) {
	for _, s := range e.engine.Strategies() {
		names = append(names, s.Name)
	}
	return names
}

// ChainLength returns how many strategies there are in the longest chain that ends in one or, if name is "", in any.
func (e *Edition) ChainLength(name string) (longest int) {
	lengths := map[*strategy.Strategy]int{}
	for _, s := range e.engine.Strategies() {
		for _, up := range s.Ancestors() {
			lengths[s] = max(lengths[s], lengths[up])
		}
		if lengths[s]++; name == "" || name == s.Name {
			longest = max(longest, lengths[s])
		}
	}
	return longest
}
