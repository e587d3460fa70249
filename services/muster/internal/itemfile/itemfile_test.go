package itemfile_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/itemfile"
)

func read(text string) (*itemfile.File, error) {
	return itemfile.Read("-", strings.NewReader(text), wire.ItemSpec{})
}

func wantSpecs(t *testing.T, text string, defaults wire.ItemSpec, want ...wire.ItemSpec) {
	t.Helper()
	file, err := itemfile.Read("-", strings.NewReader(text), defaults)
	if err != nil {
		t.Errorf("%q is refused: %v", text, err)
	} else if !reflect.DeepEqual(file.Specs, want) {
		t.Errorf("%q gives\n%+v, want\n%+v", text, file.Specs, want)
	}
}

func TestEveryFieldIsReadInEveryForm(t *testing.T) {
	t.Parallel()
	want := wire.ItemSpec{
		Title: "T", Body: "B", Queue: "q", Key: "007", Priority: -2, Assignee: "ann", Parent: "1.0",
		After: []wire.ItemRef{"1", "b"}, AfterAny: []wire.ItemRef{"c|d"},
		Leases:   []wire.ItemLease{{Resource: "src/a"}, {Resource: "src/b"}},
		MaxSpend: 30, Stall: 60000, Delay: 5, Timeout: 1000, MaxFailures: new(7), Backoff: new(wire.Millis(0)),
		Cost: new(int64(3)), Gate: true, Review: true, Revision: "1e5",
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() && field.Name != "Goal" { // A goal cannot have all the others.
			t.Errorf("add the field %s to this test, and to the help of work add", field.Name)
		}
	}
	clean, err := wire.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		string(clean),
		`[{"title":"T","body":"B","queue":"Q","key":"007","priority":-2.0,"assignee":"Ann","parent":"1.0","goal":false,
		"after":["1","b"],"after_any":["c|d"],"leases":["src/a",{"resource":"src/b"}],"max_spend":30.00,
		"stall_ms":6e4,"delay_ms":5,"timeout_ms":1000.0,"max_failures":7.0,"backoff_ms":0.0,"cost":3,"gate":true,
		"review":true,"revision":"1e5"}]`,
		"Title,BODY,queue,key,priority,assignee,parent,goal,after,After any,leases,max-spend,StallMs,delay_ms," +
			"Timeout ms,max_failures,backoff_ms,cost,gate,review,revision\n" +
			`T,B,Q,007,-2.0,Ann,1.0,FALSE,1 | b,"[""c|d""]",src/a|src/b,"30,00",6E+04,05,1000.000,+7,0,3,yes,1,1e5`,
	} {
		wantSpecs(t, text, wire.ItemSpec{}, want)
	}
}

const (
	first  = `{"title":"Say \"hi\", café","key":"a","priority":2}`
	second = `{"title":"Two","body":"  x;\n\ny\n","after":["a"]}`
	table  = "title,key,priority,body,after\n\"Say \"\"hi\"\", café\",a,2,,\nTwo,,,\"  x;\n\ny\n\",a\n"
)

// forms all hold the items first and second. The numbers are the line where the second begins.
var forms = map[string]int{
	first + "\n" + second: 2,
	"\u00a0" + first + "\f\r\n \r\n\ufeff" + second + "\n": 3,
	"[" + first + "," + second + "]":                       1,
	"\n[\n  " + first + ",\n  " + second + ",\n]\n":        4,
	strings.ReplaceAll(first+"\n"+second, `,"`, ",\n \""):  4,

	table: 3,
	"\ufeff" + strings.ReplaceAll(table, "\n", "\r\n"):           3,
	strings.ReplaceAll(table, "\n", "\r"):                        3,
	"[Draft] \"Release plan,,,,\nMarch, 2nd\n,,,,\n\n" + table:   7,
	"Title\n" + table + ",,,,\n \nTITLE,key,priority,body,after": 4,

	"sep=;\n;Title;Key;Priority;Body;After;\n;Say \"hi\", café;a;2,0\n;;\n;Two;;;\"  x;\n\ny\n\";[\"a\"];\n": 5,
	"title\tkey\tpriority\tbody\tafter\nSay \"hi\", café\ta\t2\t\t\nTwo\t\t\t\"  x;\n\ny\n\"\ta":             3,
	"key , title, priority, after, body\n a , \"Say \"\"hi\"\", café\", 2\n, Two , , a, \"  x;\n\ny\n\"":     3,
}

func TestEveryFormGivesTheSameItemsAndKnowsTheirLines(t *testing.T) {
	t.Parallel()
	for text, line := range forms {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, wide} {
			wantSpecs(t, saved, wire.ItemSpec{}, wire.ItemSpec{Title: `Say "hi", café`, Key: "a", Priority: 2},
				wire.ItemSpec{Title: "Two", Body: "  x;\n\ny\n", After: []wire.ItemRef{"a"}})
		}
		file, err := read(text)
		if err != nil {
			continue
		}
		got := file.Locate(wire.AtIndex(1, wire.Errorf(wire.CodeNotFound, "no"))).Error()
		if want := fmt.Sprintf("standard input, line %d: no; nothing was added", line); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOneColumnOfTitlesIsAPlan(t *testing.T) {
	t.Parallel()
	wantSpecs(t, "To do\ntitle\nOne; two\n\n\"Three, four\"\nTotal\n", wire.ItemSpec{},
		wire.ItemSpec{Title: "One; two"}, wire.ItemSpec{Title: "Three, four"}, wire.ItemSpec{Title: "Total"})
}

func TestAnEmptyPlanHasNoItems(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", " \r\n", "[]", "[\n]\n", "title,key\n,\n"} {
		wantSpecs(t, text, wire.ItemSpec{})
	}
}

func TestEachItemHasDefaultsOfItsOwn(t *testing.T) {
	t.Parallel()
	spec := func(title, name string, cost int64) wire.ItemSpec {
		return wire.ItemSpec{
			Title: title, Gate: cost == 9, Cost: &cost, Leases: []wire.ItemLease{{Resource: wire.Resource(name)}},
			After: []wire.ItemRef{wire.ItemRef(name)}, AfterAny: []wire.ItemRef{wire.ItemRef(name)},
		}
	}
	for _, text := range []string{
		"title,after,after_any,leases,cost,gate\na,,,,,\nb,x,x,x,1,FALSE\nc,,,,,\n",
		`{"title":"a"} {"title":"b","after":["x"],"after_any":["x"],"leases":["x"],"cost":1,"gate":false}
		{"title":"c"}`,
	} {
		defaults := spec("", "d", 9)
		wantSpecs(t, text, defaults, spec("a", "d", 9), spec("b", "x", 1), spec("c", "d", 9))
		if !reflect.DeepEqual(defaults, spec("", "d", 9)) {
			t.Errorf("the defaults became %+v", defaults)
		}
	}
}

func TestAGoalTakesNoDefaultThatIsForAttempts(t *testing.T) {
	t.Parallel()
	step := wire.ItemSpec{Title: "step", Queue: "q", Delay: 5, Stall: 9000, Leases: []wire.ItemLease{{Resource: "r"}}}
	for _, text := range []string{"title,goal\ng,TRUE\nstep,\n", `{"title":"g","goal":true} {"title":"step"}`} {
		wantSpecs(t, text, step, wire.ItemSpec{Title: "g", Queue: "q", Goal: true}, step)
	}
}

// mistakes has the start of what is said of each, after "line ".
var mistakes = map[string]string{
	first + "\n{\"title\":\"x\"\n" + second:                 "2: it is not valid JSON: on line 3",
	"[\n{\n\"title\":\"x\",\n\"key\" 1}]":                   "2: it is not valid JSON: on line 4",
	"[\n" + first + "\n" + second + "]":                     "3: it is not valid JSON: a comma",
	"\n[\n" + first + ",\n":                                 "2: the array that begins here has no ]",
	"[" + first + ",\n{\"title\":":                          "2: it is not valid JSON: the file ends",
	"[" + first + "]\n" + second:                            `2: "{`,
	"[" + first + ",\n3]":                                   "2: it must be a JSON object",
	`{"title":"x","title":"y"}`:                             `1: field "title" appears twice`,
	`{"title":"x","cost":2.5}`:                              `1: field "cost" must be a whole number`,
	`{"title":"x","cost":1.000}`:                            `1: field "cost" must be a whole number`,
	`{"title":"x","key":2.0}`:                               `1: field "key" must be a string`,
	`{"title":"x","leases":[{"resource":"a","resorce":1}]}`: `1: unknown field "leases.0.resorce"`,

	"\nBuild,b\n":                           `2: "Build,b" begins neither JSON`,
	"Plan\ntitle,priorty\nx,\n":             `2: unknown column "priorty"`,
	"title,Max spend,max_spend\n":           `1: column "max_spend" appears twice`,
	"key,body\na,b\n":                       `1: the header has no column "title"`,
	"Build,b\ntitle,key\nTest,t\n":          "1: it reads as an item, but is above the header",
	"title,key\na,b\nkey,title\n":           "3: it is a second header",
	"title\na\ntitle,key\nb,c\n":            "3: it is a second header",
	"title,key\na,b\nTest;t\n":              `3: "Test;t" has no ","`,
	"title,cost\na,1\nTotal,1\n":            "3: it looks like a row of totals",
	"title\nOne, two\n":                     `2: cell 2, "two", has no name`,
	",title\n0,a\n":                         `2: cell 1, "0", has no name`,
	"title,key\n\"a\nb\",c\n,d\n":           "4: title is required",
	"title,key\na,\"b\nc,d\n":               "2: a cell's quotes do not match",
	"title,body,key\na \"b\",\"c,d\n":       "2: a cell's quotes do not match",
	"title,after\na,[\"b\",\"c\"]\n":        "2: a cell's quotes do not match",
	"title,key\n\na,caf\xe9\n":              "3: it is not UTF-8",
	"title;cost\na;1.000\n":                 `2: column "cost" has "1.000": that is ambiguous`,
	"title;cost\na;25,000\n":                `2: column "cost" has "25,000": that is ambiguous`,
	"title;cost\na;1,5\n":                   `2: column "cost" has "1,5": write a whole number`,
	"title;cost\na;0x10\n":                  `2: column "cost" has "0x10": write a whole number`,
	"title;cost\na;1e30\n":                  `2: column "cost" has "1e30": the number is too large`,
	"title;max_spend\na;0\n":                "2: max_spend is 0",
	"title;goal;leases\na;yes;src\n":        "2: a goal has no attempts",
	"title;gate\na;maybe\n":                 `2: column "gate" has "maybe": write true or false`,
	"title;after\na;['b']\n":                `2: column "after" has "['b']": it is not a JSON array`,
	"title;after\na;b||c\n":                 `2: column "after" has "b||c": an entry is empty`,
	"title;leases\na;src/a, src/b\n":        `2: column "leases" has "src/a, src/b": separate resources with |`,
	"title,\x1b[2J\n":                       `1: unknown column "\x1b[2J"`,
	utf16("title,parent\na,b") + "\xe9\xdc": "2: its key, revision, parent",
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestAMistakeIsRefusedWithItsLineAndCause(t *testing.T) {
	t.Parallel()
	for text, want := range mistakes {
		_, err := read(text)
		refusal, ok := errors.AsType[*wire.Error](err)
		if !ok || refusal.Code != wire.CodeInvalid || !strings.HasPrefix(err.Error(), "standard input, line "+want) {
			t.Errorf("%q: got %v, want line %s", text, err, want)
		}
	}
}

func TestTheLimitsHoldInEveryForm(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", wire.MaxBodyBytes)
	for text, want := range map[string]string{
		"title\n" + strings.Repeat("x\n", wire.MaxImportItems+1):      "more than 20000 items",
		"[" + strings.Repeat(`{"title":"x"},`, wire.MaxImportItems+1): "more than 20000 items",
		"title,body\nx," + long:            "line 2: it is 262146B",
		"[\n" + `{"body":"` + long + `"}]`: "line 2: it is 262155B",
	} {
		_, err := read(text)
		refusal, ok := errors.AsType[*wire.Error](err)
		if !ok || refusal.Code != wire.CodeTooLarge || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

// FuzzRead wants a refusal that names a line, or items that read the same once they are written as clean JSON.
func FuzzRead(f *testing.F) {
	for text := range forms {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := read(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "standard input, line ") {
				t.Fatalf("the refusal names no line: %v", err)
			}
			return
		}
		clean, err := wire.Marshal(file.Specs)
		if err != nil {
			t.Fatal(err)
		}
		file, err = read(string(clean))
		if err != nil {
			t.Fatalf("%s is refused: %v", clean, err)
		}
		if again, _ := wire.Marshal(file.Specs); string(again) != string(clean) {
			t.Fatalf("%s reads as %s", clean, again)
		}
	})
}
