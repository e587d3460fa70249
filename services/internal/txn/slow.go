package txn

import (
	"bytes"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/quick"
)

// HandleSlow is [Handle] for a request that changes nothing, and whose answer may take a scan. Prepare is called
// once the rules have all that was acknowledged before the request. What it returns runs outside
// the loop, beside later decisions, so it must touch nothing that they change.
func HandleSlow[R, Reply any, P interface {
	*R
	wire.Request
}](c *Core, endpoint wire.Endpoint, prepare func(*Tx, P) (func() (Reply, error), error)) {
	mustServe[R, Reply](c, endpoint)
	c.slow[endpoint] = true
	c.handlers[endpoint] = func(tx *Tx, body wire.Request, _ *ledger.Entry) (encoder, error) {
		read, err := prepare(tx, body.(P))
		return func(body *bytes.Buffer) error {
			reply, err := read()
			if err != nil {
				return err
			}
			return quick.Write(body, &reply)
		}, err
	}
}
