// Command release builds the release archives and their checksums. Run it at
// the top of a git checkout:
//
//	go run ./tools/release
package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

// contents goes into every archive. Only files that git tracks are taken, so a
// password kept under deploy/ is never shipped.
var contents = []string{
	"README.md", "docs", "deploy", ":(glob)dashboards/*.json",
	"dashboards/rules/alerts.yml", "dashboards/rules/recording.yml",
}

// A version becomes part of a file name and of the linker's flags.
var validVersion = regexp.MustCompile(`^\w[\w.+-]*$`)

type release struct {
	version, revision string
	// date is the commit's, so that a commit always gives the same bytes.
	date  time.Time
	files []file
}

func main() {
	version := flag.String("version", "", "the version to stamp (default: from git describe)")
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("release: unexpected argument %q; see -help", flag.Arg(0))
	}
	if err := build(*version, *out); err != nil {
		log.Fatal("release: ", err)
	}
}

func build(version, out string) error {
	r, err := readCheckout(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name, archive, err := r.pack(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "sha256sums.txt"), sums, 0o644)
}

func readCheckout(version string) (*release, error) {
	var err error
	git := func(args ...string) (answer string) {
		if err == nil {
			answer, err = output(exec.Command("git", args...))
		}
		return strings.TrimRight(answer, "\n\x00")
	}
	r := &release{
		version:  strings.TrimPrefix(cmp.Or(version, git("describe", "--tags", "--always", "--dirty")), "v"),
		revision: git("rev-parse", "HEAD"),
	}
	date := git("show", "--no-patch", "--no-show-signature", "--format=%cI")
	paths := git(append([]string{"ls-files", "-z", "--error-unmatch", "--"}, contents...)...)
	if err != nil {
		return nil, err
	}
	if !validVersion.MatchString(r.version) {
		return nil, fmt.Errorf("the version %q may hold only letters, digits and . _ + -", r.version)
	}
	if r.date, err = time.Parse(time.RFC3339, date); err != nil {
		return nil, err
	}
	r.date = r.date.UTC()
	for path := range strings.SplitSeq(paths, "\x00") {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, file{path, 0o644, data})
	}
	return r, nil
}

// pack returns the name and the bytes of one platform's archive.
func (r *release) pack(platform string) (string, []byte, error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	program, err := r.compile(goos, goarch)
	if err != nil {
		return "", nil, err
	}
	name, suffix, write := "vtm", ".tar.gz", tarball
	if goos == "windows" {
		name, suffix, write = "vtm.exe", ".zip", zipFile
	}
	folder := fmt.Sprintf("vtm-%s.%s-%s", r.version, goos, goarch)
	archive, err := write(folder, r.date, append([]file{{name, 0o755, program}}, r.files...))
	return folder + suffix, archive, err
}

func (r *release) compile(goos, goarch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "vtm-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "vtm")
	ldflags := fmt.Sprintf("-s -w -X %[1]s.Version=%[2]s -X %[1]s.Revision=%[3]s -X %[1]s.BuildDate=%[4]s",
		"github.com/prometheus/common/version", r.version, r.revision, r.date.Format(time.RFC3339))
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", ldflags, "-o", path, "./cmd/vtm")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", cmd.Args[0], cmd.Args[1], err)
	}
	return string(stdout), nil
}
