package wire

// WorkRemove forgets a finished item that has no parent, with all beneath it, as if it had aged out. It is a conflict
// while other work still needs any of them.
const WorkRemove Endpoint = "admin.work.remove"

// KindRemoval is the kind of key that holds a [Removal], until its family is forgotten.
const KindRemoval Kind = "removal" // removal/<item>

// The types of fact about a removal.
const (
	FactRemovalBegun FactType = "removal.begun"
	FactRemovalEnded FactType = "removal.ended" //schema:fact removes
)

// Removal is an order to forget an item and all beneath it.
type Removal struct {
	Item  ItemID `json:"item"`
	Key   string `json:"key,omitzero" schema:"max=MaxKeyBytes"`
	Title string `json:"title"`
	// Descendants counts the items beneath it.
	Descendants int `json:"descendants,omitzero"`
}

// RemovalReply says what was removed. No later request finds any of it.
type RemovalReply struct {
	Removal Removal `json:"removal"`
}
