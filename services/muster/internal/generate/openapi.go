package main

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

const openAPIFile = "services/gateway/openapi/openapi.json"

const aboutAPI = "Presence, leases, work and inboxes of one fleet. Each route takes the JSON of the NATS subject " +
	"that it is named after. Give each request that changes something a random `request_id`, and keep it for that " +
	"request's retries. Ignore the fields of a reply that you do not know."

// The parts of OpenAPI 3.1 that the document uses.
type (
	apiDocument struct {
		OpenAPI    string                             `json:"openapi"`
		Info       map[string]string                  `json:"info"`
		Servers    []map[string]string                `json:"servers"`
		Security   []map[string][]string              `json:"security"`
		Tags       []map[string]string                `json:"tags"`
		Paths      map[string]map[string]apiOperation `json:"paths"`
		Components apiComponents                      `json:"components"`
	}
	apiComponents struct {
		SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
		Responses       map[string]apiBody            `json:"responses"`
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
	}
	apiOperation struct {
		ID          string             `json:"operationId"`
		Tags        []string           `json:"tags"`
		Summary     string             `json:"summary"`
		Description string             `json:"description"`
		Parameters  []apiParameter     `json:"parameters,omitzero"`
		RequestBody apiBody            `json:"requestBody,omitzero"`
		Responses   map[string]apiBody `json:"responses"`
	}
	apiParameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitzero"`
		Required    bool               `json:"required,omitzero"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	// apiBody is a request's or a response, or a reference to one.
	apiBody struct {
		Ref         string                                   `json:"$ref,omitzero"`
		Description string                                   `json:"description,omitzero"`
		Required    bool                                     `json:"required,omitzero"`
		Content     map[string]map[string]*jsonschema.Schema `json:"content,omitzero"`
	}
)

// openAPI returns the gateway's document, which refers to no other. The schemas must have been generated.
func (s *schemas) openAPI() []byte {
	doc := apiDocument{
		OpenAPI: "3.1.0", Info: map[string]string{"title": "Muster", "version": "1", "description": aboutAPI},
		Servers:  []map[string]string{{"url": "/"}},
		Security: []map[string][]string{{"token": {}}, {}},
		Tags: []map[string]string{
			{"name": "agent", "description": "What an agent does, as itself."},
			{"name": "admin", "description": "What an operator does."},
			{"name": "query", "description": "What anyone with a token may read."},
		},
		Paths: map[string]map[string]apiOperation{
			"/v1/events": {"get": s.eventsOperation()},
			"/v1/openapi.json": {"get": {
				ID: "getOpenAPI", Tags: []string{"query"}, Summary: "openapi.json",
				Description: "Returns this document.",
				Responses:   responses("application/json", &jsonschema.Schema{Type: "object"}),
			}},
		},
		Components: apiComponents{
			SecuritySchemes: map[string]map[string]string{"token": {
				"type": "http", "scheme": "bearer",
				"description": "The console's token, or one from `muster creds issue --http`.",
			}},
			Responses: map[string]apiBody{"Refusal": {
				Description: "A refusal. Only `unavailable` leaves it unknown whether the request took effect.",
				Content:     content("application/json", component("Refusal")),
			}},
			Schemas: map[string]*jsonschema.Schema{
				"Fact": s.fact(), "Refusal": s.described(reflect.TypeFor[wire.Refusal]()),
			},
		},
	}
	add := func(name string, schema *jsonschema.Schema) {
		if doc.Components.Schemas[name] != nil {
			s.complain("OpenAPI would have two schemas named %s", name)
		}
		doc.Components.Schemas[name] = schema
	}
	for _, e := range endpoints.OverHTTP() {
		request, reply := s.endpoint(e)
		add(pascal(string(e.Name)+"_reply"), reply)
		doc.Paths[e.Path()] = s.operations(e, request)
	}
	names := map[string]string{"fact.json": "Fact"}
	for ref, d := range s.defined {
		names[ref] = pascal(d.heading)
		add(names[ref], d.schema)
	}
	encoded, err := json.MarshalIndent(doc, "", " ")
	if err != nil {
		s.complain("%s: %v", openAPIFile, err)
	}
	return fileRef.ReplaceAllFunc(append(encoded, '\n'), func(ref []byte) []byte {
		return []byte(`"$ref": "` + component(names[string(fileRef.FindSubmatch(ref)[1])]).Ref + `"`)
	})
}

// fileRef matches a reference to a file in schemas/.
var fileRef = regexp.MustCompile(`"\$ref": "([^"#][^"]*)"`)

// operations returns an endpoint's, by their methods.
func (s *schemas) operations(e endpoints.Entry, request *jsonschema.Schema) map[string]apiOperation {
	name := pascal(string(e.Name))
	family, _, _ := strings.Cut(string(e.Name), ".")
	post := apiOperation{
		ID: family + name[len(family):], Tags: []string{family}, Summary: string(e.Name),
		Description: request.Description,
		RequestBody: apiBody{Required: true, Content: content("application/json", request)},
		Responses:   responses("application/json", component(name+"Reply")),
	}
	if e.Callers == endpoints.Agents {
		post.Parameters = []apiParameter{{Name: "agent", In: "path", Required: true, Schema: s.agentName()}}
	}
	if !e.IsQuery() {
		return map[string]apiOperation{"post": post}
	}
	get := post
	get.ID, get.RequestBody = "get"+name[len(family):], apiBody{}
	for _, field := range request.PropertyOrder {
		get.Parameters = append(get.Parameters, apiParameter{
			Name: field, In: "query", Required: slices.Contains(request.Required, field),
			Description: request.Properties[field].Description, Schema: request.Properties[field],
		})
	}
	return map[string]apiOperation{"post": post, "get": get}
}

func (s *schemas) agentName() *jsonschema.Schema {
	return s.schemaOf(reflect.TypeFor[wire.Agent](), given, nil)
}

func (s *schemas) eventsOperation() apiOperation {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	return apiOperation{
		ID: "getEvents", Tags: []string{"query"}, Summary: "events",
		Description: "Sends each fact as a server-sent event, in order and with none left out. Its data is a `Fact`. " +
			"A stream that is refused after it has begun ends with an event `refusal`, whose data is a `Refusal`.",
		Parameters: []apiParameter{
			{Name: "cursor", In: "query", Schema: text(),
				Description: "A cursor or an event's id, after which to begin. With none, it begins now."},
			{Name: "agent", In: "query", Schema: s.agentName(),
				Description: "Keeps the facts about that agent. An agent's token gets only its own."},
			{Name: "type", In: "query", Schema: &jsonschema.Schema{Type: "array", Items: text()},
				Description: "Keeps the facts of those types. `work` stands for all that begin with `work.`."},
			{Name: "Last-Event-ID", In: "header", Schema: text(), Description: "Takes the place of `cursor`."},
		},
		Responses: responses("text/event-stream", text()),
	}
}

func responses(mediaType string, reply *jsonschema.Schema) map[string]apiBody {
	refusal := apiBody{Ref: "#/components/responses/Refusal"}
	return map[string]apiBody{
		"200": {Description: "The reply.", Content: content(mediaType, reply)}, "4XX": refusal, "503": refusal,
	}
}

func content(mediaType string, schema *jsonschema.Schema) map[string]map[string]*jsonschema.Schema {
	return map[string]map[string]*jsonschema.Schema{mediaType: {"schema": schema}}
}

func component(name string) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}
