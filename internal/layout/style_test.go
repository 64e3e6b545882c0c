package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"testing"
)

// TestHeadersOnlyDeclare keeps side effects out of the headers of if and switch, where readers miss them.
func TestHeadersOnlyDeclare(t *testing.T) {
	files := token.NewFileSet()
	check := func(n ast.Node) bool {
		var header ast.Stmt
		switch n := n.(type) {
		case *ast.IfStmt:
			header = n.Init
		case *ast.SwitchStmt:
			header = n.Init
		}
		if assign, ok := header.(*ast.AssignStmt); header != nil && (!ok || assign.Tok != token.DEFINE) {
			t.Errorf("%s: give this statement a line of its own", files.Position(header.Pos()))
		}
		return true
	}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
