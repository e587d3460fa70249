package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"strings"
	"time"
)

// source is what reflection cannot tell of package wire: its comments and its constants.
type source struct {
	fset *token.FileSet
	pkg  *types.Package
	// declared has each type and constant by its name, and each field as TYPE.FIELD.
	declared  map[string]*declaration
	constants []*declaration
	// tags has the schema tag of each field, as TYPE.FIELD.
	tags map[string]string
	// problems are mistakes in the source. They are all reported at the end.
	problems []error
}

type declaration struct {
	name, file string
	// doc is the first paragraph of its comment, and rules are the others, which only the reference shows.
	doc   string
	rules []string
	// directives has the rest of each //schema: line, by its first word.
	directives map[string][]string
	// A constant has a value, and the name of its type.
	value    constant.Value
	typeName string
}

func readSource(dir string) (*source, error) {
	s := &source{fset: token.NewFileSet(), declared: map[string]*declaration{}, tags: map[string]string{}}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var parsed []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(s.fset, path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, file)
	}
	// Only constants are wanted, so the errors that come of the other imports are no matter.
	config := types.Config{Importer: onlyTime{s.fset}, IgnoreFuncBodies: true, Error: func(error) {}}
	s.pkg, _ = config.Check("wire", s.fset, parsed, nil)
	for _, file := range parsed {
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok {
				s.readGroup(group)
			}
		}
	}
	return s, nil
}

type onlyTime struct{ fset *token.FileSet }

func (i onlyTime) Import(path string) (*types.Package, error) {
	if path != "time" {
		return nil, fmt.Errorf("%s is not needed", path)
	}
	return importer.ForCompiler(i.fset, "gc", nil).Import(path)
}

func (s *source) readGroup(group *ast.GenDecl) {
	var shared *ast.CommentGroup
	var last string
	if !group.Lparen.IsValid() {
		shared = group.Doc
	}
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.declare(spec.Name.Name, spec.Pos(), shared, spec.Doc, spec.Comment)
			if structure, ok := spec.Type.(*ast.StructType); ok {
				s.readFields(spec.Name.Name, structure)
			}
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				if c, ok := s.pkg.Scope().Lookup(name.Name).(*types.Const); ok {
					d := s.declare(name.Name, name.Pos(), shared, spec.Doc, spec.Comment)
					d.shareDoc(name.Name, &last)
					d.value, d.typeName = c.Val(), types.TypeString(c.Type(), types.RelativeTo(s.pkg))
					s.constants = append(s.constants, d)
				}
			}
		}
	}
}

func (s *source) readFields(owner string, structure *ast.StructType) {
	var last string
	for _, field := range structure.Fields.List {
		for _, name := range field.Names {
			d := s.declare(owner+"."+name.Name, name.Pos(), field.Doc, field.Comment)
			if field.Tag != nil {
				s.tags[d.name] = reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("schema")
			}
			d.shareDoc(name.Name, &last)
		}
	}
}

// shareDoc gives a field or a constant that has no comment the last one before it, if that names it.
func (d *declaration) shareDoc(name string, last *string) {
	if d.doc != "" {
		*last = d.doc
	} else if strings.Contains(*last, " "+name+" ") {
		d.doc = *last
	}
}

func (s *source) declare(name string, at token.Pos, comments ...*ast.CommentGroup) *declaration {
	d := &declaration{name: name, file: filepath.Base(s.fset.Position(at).Filename), directives: map[string][]string{}}
	for _, group := range comments {
		if group == nil {
			continue
		}
		paragraphs := strings.Split(group.Text(), "\n\n")
		d.doc = oneLine(d.doc + " " + paragraphs[0])
		d.rules = append(d.rules, paragraphs[1:]...)
		for _, comment := range group.List {
			if line, ok := strings.CutPrefix(comment.Text, "//schema:"); ok {
				verb, rest, _ := strings.Cut(line, " ")
				d.directives[verb] = append(d.directives[verb], rest)
			}
		}
	}
	s.declared[name] = d
	return d
}

func (s *source) complain(format string, args ...any) {
	s.problems = append(s.problems, fmt.Errorf(format, args...))
}

// of returns the declaration of a name, which is empty if package wire has none.
func (s *source) of(name string) *declaration {
	if d := s.declared[name]; d != nil {
		return d
	}
	return &declaration{name: name}
}

// valuesOf returns the constants of a string type, in their order.
func (s *source) valuesOf(typeName string) (values []*declaration) {
	for _, c := range s.constants {
		if c.typeName == typeName {
			values = append(values, c)
		}
	}
	return values
}

// named returns the constant of a string type that has that value, or nil.
func (s *source) named(typeName, value string) *declaration {
	for _, c := range s.valuesOf(typeName) {
		if c.text() == value {
			return c
		}
	}
	return nil
}

func (d *declaration) text() string { return constant.StringVal(d.value) }

// number evaluates a constant expression. A duration is in milliseconds.
func (s *source) number(expression string) int64 {
	result, err := types.Eval(s.fset, s.pkg, token.NoPos, expression)
	if err != nil || result.Value == nil {
		s.complain("%q is no constant of package wire", expression)
		return 0
	}
	n, _ := constant.Int64Val(constant.ToInt(result.Value))
	if result.Type.String() == "time.Duration" {
		return time.Duration(n).Milliseconds()
	}
	return n
}

// options are the words of a tag or a directive. One with no "=" has the empty value.
type options map[string]string

func parseOptions(lines ...string) options {
	o := options{}
	for word := range strings.FieldsSeq(strings.Join(lines, " ")) {
		name, value, _ := strings.Cut(word, "=")
		o[name] = value
	}
	return o
}

func (o options) has(name string) bool {
	_, ok := o[name]
	return ok
}

// under returns those that begin with a prefix, without it.
func (o options) under(prefix string) options {
	inner := options{}
	for name, value := range o {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			inner[rest] = value
		}
	}
	return inner
}
