package manifest

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"
)

// Path returns the input that a file or a folder of fsys holds.
//
// A folder is read with all below it, in lexical order: every file that ends in
// .yaml, .yml or .json, but for those in .git. Helm templates and Kustomize
// patches are not objects until they are rendered, so there they are skipped,
// with the command that renders them. A file that is named is always read.
func Path(fsys fs.FS, name string) Input {
	return Input{func(yield func(*piece) bool) {
		if fsys == nil {
			yield(unreadable(name, errors.New("the file system is nil")))
			return
		}
		switch info, err := fs.Stat(fsys, name); {
		case err != nil:
			yield(unreadable(name, err))
		case info.IsDir():
			newFolder(fsys, path.Clean(name)).read(yield)
		default:
			splitFile(fsys, name, newBuffers(), false, yield)
		}
	}}
}

func splitFile(fsys fs.FS, name string, b *buffers, inFolder bool, yield func(*piece) bool) bool {
	f, err := fsys.Open(name)
	if err != nil {
		return yield(unreadable(name, err))
	}
	defer f.Close()
	return b.splitter(name, f, inFolder, yield).run()
}

// A folder is the list of files to read, made first because a kustomization
// may name as a patch a file that comes before it.
type folder struct {
	fsys       fs.FS
	files      []string
	instead    map[string]*piece         // what stands for a file that is not to be parsed
	kustomized map[string]*kustomization // by folder
	buffers    *buffers
}

func newFolder(fsys fs.FS, root string) *folder {
	f := &folder{fsys: fsys, instead: map[string]*piece{}, kustomized: map[string]*kustomization{}}
	f.buffers = newBuffers()
	charts := map[string]string{root: f.chartAbove(root)} // of each folder of templates
	// The callback notes each error and never returns one.
	_ = fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		chart := charts[path.Dir(name)]
		switch {
		case err != nil:
			f.add(name, unreadable(name, err))
		case name == root:
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir() && chart != "":
			charts[name] = chart
		case entry.IsDir():
			charts[name] = f.chartOf(name)
		case !entry.Type().IsRegular() && f.irregular(name):
		case chart == "" && isKustomization(entry.Name()):
			f.addKustomization(name)
		case !isManifest(name):
		case chart != "":
			f.add(name, skipped(name, "a Helm template; render it with: helm template "+chart))
		case strings.HasPrefix(entry.Name(), "values") && f.isChart(path.Dir(name)):
			f.add(name, skipped(name, notKubernetes)) // though some have an apiVersion and a kind
		default:
			f.files = append(f.files, name)
		}
		return nil
	})
	return f
}

func (f *folder) add(name string, instead *piece) {
	f.files = append(f.files, name)
	f.instead[name] = instead
}

func (f *folder) read(yield func(*piece) bool) {
	for _, name := range f.files {
		if !f.readFile(name, yield) {
			return
		}
	}
}

func (f *folder) readFile(name string, yield func(*piece) bool) bool {
	if p := f.instead[name]; p != nil {
		return yield(p)
	}
	k := cmp.Or(f.kustomized[path.Dir(name)], new(kustomization))
	return splitFile(f.fsys, name, f.buffers, true, func(p *piece) bool {
		p.kustomization = k
		return yield(p)
	})
}

// irregular deals with anything but a link to a regular file, and reports
// whether it did. A link to a folder may lead in a circle, and a pipe may block.
func (f *folder) irregular(name string) bool {
	switch info, err := fs.Stat(f.fsys, name); {
	case err == nil && info.Mode().IsRegular():
		return false
	case err == nil && info.IsDir():
		f.add(name, skipped(name, "a link to a folder; name it to have it read"))
	case !isManifest(name):
	case err != nil:
		f.add(name, unreadable(name, err))
	default:
		f.add(name, skipped(name, "not a regular file; name it to have it read"))
	}
	return true
}

// chartOf returns the chart whose templates folder dir is, or "".
func (f *folder) chartOf(dir string) string {
	if path.Base(dir) != "templates" || !f.isChart(path.Dir(dir)) {
		return ""
	}
	return path.Dir(dir)
}

func (f *folder) isChart(dir string) bool {
	_, err := fs.Stat(f.fsys, path.Join(dir, "Chart.yaml"))
	return err == nil
}

// chartAbove returns the chart among whose templates dir lies, or "".
func (f *folder) chartAbove(dir string) string {
	for ; dir != path.Dir(dir); dir = path.Dir(dir) {
		if chart := f.chartOf(dir); chart != "" {
			return chart
		}
	}
	return ""
}

func isManifest(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".yaml" || ext == ".yml" || ext == ".json"
}
