package mesh

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
)

// Codec is how a value crosses the network. What Decode returns may point into its bytes.
type Codec[T any] struct {
	Encode func(T) ([]byte, error)
	Decode func([]byte) (T, error)
}

// JSON is the codec of all that is not in a hurry.
func JSON[T any]() Codec[T] {
	return Codec[T]{
		Encode: func(v T) ([]byte, error) { return json.Marshal(v) },
		Decode: func(b []byte) (v T, err error) {
			err = json.Unmarshal(b, &v)
			return v, err
		},
	}
}

// Call is something that any partition can be asked to do.
type Call[I, O any] struct {
	mesh *Mesh
	name string
	do   func(context.Context, I) (O, error)
	in   Codec[I]
	out  Codec[O]
}

// Define adds a call whose values cross as JSON.
func Define[I, O any](m *Mesh, name string, do func(context.Context, I) (O, error)) *Call[I, O] {
	return DefineWith(m, name, JSON[I](), JSON[O](), do)
}

// DefineWith adds a call with codecs of its own.
func DefineWith[I, O any](m *Mesh, name string, in Codec[I], out Codec[O], do func(context.Context, I) (O, error)) *Call[I, O] {
	c := &Call[I, O]{m, name, do, in, out}
	m.calls[name] = c
	return c
}

// Result is what one partition has made of a call.
type Result[O any] struct {
	Out O
	Err error
}

// At calls one partition.
func (c *Call[I, O]) At(ctx context.Context, partition int, in I) (O, error) {
	r := c.Each(ctx, map[int]I{partition: in})[partition]
	return r.Out, r.Err
}

// All calls every partition with the same input, and returns their outputs in order, or the first one's error.
func (c *Call[I, O]) All(ctx context.Context, in I) (outs []O, err error) {
	ins := map[int]I{}
	for partition := range c.mesh.Count() {
		ins[partition] = in
	}
	for _, r := range c.Each(ctx, ins) {
		outs, err = append(outs, r.Out), cmp.Or(err, r.Err)
	}
	return outs, err
}

// Each calls some partitions at once, each with its own input. It returns a result for every partition, which is zero for the others.
func (c *Call[I, O]) Each(ctx context.Context, ins map[int]I) []Result[O] {
	m := c.mesh
	results, bodies := make([]Result[O], m.Count()), map[int][]byte{}
	var calling sync.WaitGroup
	for partition, in := range ins {
		if partition == m.Own {
			continue
		}
		r := &results[partition]
		if near := m.network.Near(partition); near != nil {
			calling.Go(func() { r.Out, r.Err = near.calls[c.name].(*Call[I, O]).host(ctx, in) })
		} else if body, err := c.in.Encode(in); err != nil {
			r.Err = err
		} else {
			bodies[partition] = body
		}
	}
	if len(bodies) > 0 {
		calling.Go(func() {
			for partition, answer := range m.network.Send(ctx, c.name, bodies) {
				results[partition].Out, results[partition].Err = c.read(partition, answer)
			}
		})
	}
	if in, asked := ins[m.Own]; asked {
		results[m.Own].Out, results[m.Own].Err = c.do(ctx, in)
	}
	calling.Wait()
	return results
}

func (c *Call[I, O]) host(ctx context.Context, in I) (out O, err error) {
	err = c.mesh.host(ctx, func(ctx context.Context) error {
		out, err = c.do(ctx, in)
		return err
	})
	return out, err
}

func (c *Call[I, O]) serve(ctx context.Context, body []byte) ([]byte, error) {
	in, err := c.in.Decode(body)
	if err != nil {
		return nil, err
	}
	out, err := c.host(ctx, in)
	if err != nil {
		return nil, err
	}
	return c.out.Encode(out)
}

func (c *Call[I, O]) read(partition int, answer Answer) (out O, err error) {
	if answer.Err != nil {
		return out, unavailable(partition, answer.Err)
	}
	body, err := decodeAnswer(answer.Body)
	if err != nil {
		return out, err
	}
	return c.out.Decode(body)
}
