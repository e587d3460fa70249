package txn

import "github.com/muster/muster/pkg/wire"

// touches is a queue of keys that has none twice. Its zero value is empty.
type touches struct {
	keys []wire.Key
	has  map[wire.Key]bool
}

func (t *touches) add(key wire.Key) {
	if t.has == nil {
		t.has = map[wire.Key]bool{}
	}
	if !t.has[key] {
		t.has[key], t.keys = true, append(t.keys, key)
	}
}

func (t *touches) take() (key wire.Key, ok bool) {
	if len(t.keys) == 0 {
		return "", false
	}
	key, t.keys = t.keys[0], t.keys[1:]
	delete(t.has, key)
	return key, true
}
