package eddy

import (
	"context"
	"errors"
	"os"
	"slices"

	"example.com/eddy/internal/engine"
	"example.com/eddy/internal/kafka"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/wire"
)

// links tie one project to the outside world.
type links struct {
	project *project.Project
	outside *connections
	topics  *kafka.Topics
}

// link checks a project against this program and its environment. It contacts nothing. The connections are to be closed.
func (e *Engine) link(p *project.Project) (*links, error) {
	outside, mistakes := connect(p, e.stage, e.log)
	topics, more := kafka.New(p, e.stage, os.LookupEnv)
	if mistakes = slices.Concat(mistakes, more, unmet(p, e.handlers)); len(mistakes) > 0 {
		outside.close()
		return nil, mistakes.Sorted()
	}
	return &links{p, outside, topics}, nil
}

func (l *links) forNode(e *Engine) node.Links {
	return node.Links{Caller: caller{e, l.outside}, Backlogged: l.topics.Backlogged(), Followers: l.topics.Followers()}
}

// admit reports what a project asks of this program and its environment, and would not get.
func (e *Engine) admit(p *project.Project) error {
	l, err := e.link(p)
	if err == nil {
		l.outside.close()
	}
	return err
}

// apply is [node.Node.Apply], with connections and topics following. Those that the change leaves alone run on undisturbed.
func (e *Engine) apply(ctx context.Context, c node.Change) (*node.Revision, error) {
	e.relinking.Lock()
	defer e.relinking.Unlock()
	live := e.links.Load()
	next, err := e.link(c.Project)
	if err != nil {
		return nil, err
	}
	if sameConnections(live.project, c.Project) {
		next.outside.close()
		next.outside = live.outside
	} else {
		e.used = append(e.used, next.outside) // Calls under way may still need the others.
	}
	var stopped bool
	if e.sameTopics(live, next) {
		next.topics = live.topics
	} else {
		c.Ready = func() error {
			stopped = true
			live.topics.Close()
			e.shuffle.StoreCursors()
			next.topics.Succeed(live.topics)
			return errors.Join(e.shuffle.Hold(live.topics.Backlogged()), next.topics.Open(e.node, e.shuffle, e.log))
		}
	}
	c.Links = next.forNode(e)
	revision, err := e.node.Apply(ctx, c)
	if err != nil && !stopped {
		return nil, err
	}
	if err != nil {
		next = new(*live)
		next.topics, _ = kafka.New(live.project, e.stage, os.LookupEnv) // It has had no mistake before.
		if failure := next.topics.Open(e.node, e.shuffle, e.log); failure != nil {
			return nil, errors.Join(err, failure)
		}
	}
	if stopped {
		next.topics.Start(e.decoder())
	}
	e.links.Store(next)
	return revision, err
}

func sameConnections(a, b *project.Project) bool {
	remote := func(p *project.Project) (texts []string) {
		for _, c := range p.Connections {
			texts = append(texts, c.Name.Value)
		}
		for _, t := range p.Tables {
			if t.Connection.Set() {
				texts = append(texts, t.Source, string(wire.AppendSchema(nil, t.Schema)))
			}
		}
		return texts
	}
	return slices.Equal(remote(a), remote(b))
}

func (e *Engine) sameTopics(live, next *links) bool {
	events := next.topics.Events()
	if same := live.topics.Same(next.topics); !same || len(events) == 0 {
		return same
	}
	compiled, _ := engine.Blank(next.project, nil)
	return !slices.ContainsFunc(events, func(name string) bool { return !e.node.Definition(name).Matches(compiled.Event(name)) })
}
