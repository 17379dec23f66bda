// Command release builds Eddy's archives and their checksums. From the root of a clone:
//
//	go run ./scripts/release [-out FOLDER] [OS/ARCH...]
//
// The version is the commit's tag. One commit and Go version always give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// shipped is what an archive has beside the program.
var shipped = []string{"README.md", "CHANGELOG.md", "docs", "examples", "deploy"}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "write to this `FOLDER`")
	flag.Parse()
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	if err := release(*out, targets); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(out string, targets []string) error {
	files, err := trackedFiles()
	if err != nil {
		return err
	}
	// Nothing is written until all is built, as a new file would mark the later builds as changed.
	written, sums := []file{}, []byte{}
	for _, target := range targets {
		log.Println("building", target)
		archive, err := buildArchive(target, files)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		written, sums = append(written, archive), fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.content), archive.name)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	for _, f := range append(written, file{"SHA256SUMS", 0o644, sums}) {
		if err := os.WriteFile(filepath.Join(out, f.name), f.content, f.mode); err != nil {
			return err
		}
		fmt.Println(filepath.Join(out, f.name))
	}
	return nil
}

// trackedFiles asks git, so that no data folder or secret that lies about is shipped.
func trackedFiles() (files []file, err error) {
	names, err := exec.Command("git", append([]string{"ls-files", "-z", "--error-unmatch"}, shipped...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("git cannot list the files to ship (%w): run this from the root of a clone", err)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, content})
	}
	return files, nil
}

func buildArchive(target string, files []file) (archive file, err error) {
	system, processor, _ := strings.Cut(target, "/")
	if system == "" || processor == "" {
		return archive, fmt.Errorf("name a target such as %s", allTargets[0])
	}
	program, extension, pack := file{name: "eddy", mode: 0o755}, ".tar.gz", packTar
	if system == "windows" {
		program.name, extension, pack = "eddy.exe", ".zip", packZip
	}
	if program.content, err = compile(system, processor); err != nil {
		return archive, err
	}
	info, err := buildinfo.Read(bytes.NewReader(program.content))
	if err != nil {
		return archive, err
	}
	committed := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) // The earliest that zip has.
	for _, setting := range info.Settings {
		if t, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
			committed = t
		}
	}
	folder := fmt.Sprintf("eddy_%s_%s_%s", strings.Trim(info.Main.Version, "()"), system, processor)
	var packed bytes.Buffer
	err = pack(&packed, folder, append([]file{program}, files...), committed)
	return file{folder + extension, 0o644, packed.Bytes()}, err
}

func compile(system, processor string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "eddy-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "eddy")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", path, "./cmd/eddy")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
