// Command indexer finds what each name in some Go files means: `indexer PLAN TEXTS OUTPUT`.
//
// probe writes the plan, with the packages and where their imports lead, and all the texts into one file. So the indexer
// reads no go.mod, starts no program and needs no dependency. It writes one line of JSON for each file.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// A plan lists the packages to check. An import never leads back to its own package.
type plan struct {
	Packages []plannedPackage `json:"packages"`
}

type plannedPackage struct {
	// Namespace is the SCIP symbol of the package, with which the symbols of its declarations start.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Of two declarations with one name, that of the earlier file counts.
	Files []plannedFile `json:"files"`
	// Imports has the place of each imported package of the repository, or -1 if nothing is known of it.
	// Any other import is of the standard library or of a dependency.
	Imports map[string]int `json:"imports"`
}

type plannedFile struct {
	// Outline is the file without the bodies of its functions.
	Outline span `json:"outline"`
	// Task and Text are set if the file is to be indexed.
	Task *int `json:"task"`
	Text span `json:"text"`
}

// A span has the bytes at which one of the texts starts and ends.
type span [2]int

// The process is short-lived, so it trades memory for less work of the collector.
const collectorPercent = 400

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: indexer PLAN TEXTS OUTPUT")
		os.Exit(2)
	}
	debug.SetGCPercent(collectorPercent)
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(planPath, textsPath, outputPath string) error {
	text, err := os.ReadFile(planPath)
	if err != nil {
		return err
	}
	var work plan
	if err := json.Unmarshal(text, &work); err != nil {
		return err
	}
	texts, err := os.ReadFile(textsPath)
	if err != nil {
		return err
	}
	output, err := os.Create(outputPath)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(output)
	return errors.Join(index(work, texts, buffered), buffered.Flush(), output.Close())
}

// index checks the packages that have tasks, on all cores, and writes their documents in any order.
func index(work plan, texts []byte, output io.Writer) error {
	packages := newLoader(work, texts)
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	var writing sync.Mutex
	var failure error
	for _, planned := range work.Packages {
		if !planned.hasTasks() {
			continue
		}
		turns <- struct{}{}
		running.Add(1)
		go func() {
			defer running.Done()
			for _, document := range packages.documents(planned) {
				line, err := json.Marshal(document)
				writing.Lock()
				_, writeErr := output.Write(append(line, '\n'))
				failure = errors.Join(failure, err, writeErr)
				writing.Unlock()
			}
			<-turns
		}()
	}
	running.Wait()
	return failure
}

func (planned plannedPackage) hasTasks() bool {
	for _, file := range planned.Files {
		if file.Task != nil {
			return true
		}
	}
	return false
}
