package mem

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHuge asks for huge pages, which make first touches and random reads cheaper.
// It is only advice, so a refusal is no error.
func adviseHuge(b []byte) {
	page := os.Getpagesize()
	skip := -int(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) & (page - 1)
	_ = unix.Madvise(b[skip:skip+(len(b)-skip)&^(page-1)], unix.MADV_HUGEPAGE)
}

// available returns the free memory and swap of the machine, within the limits of the
// process's control group and of those above it.
func available() int64 {
	free := int64(math.MaxInt64)
	info, _ := os.ReadFile("/proc/meminfo")
	if kib, ok := numberAfter(string(info), "MemAvailable:"); ok {
		swap, _ := numberAfter(string(info), "SwapFree:")
		free = (kib + swap) << 10
	}
	files := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		if group, ok := strings.CutPrefix(strings.TrimSpace(line), "0::"); ok {
			for ; len(group) > 1; group = path.Dir(group) {
				files = append(files, path.Join("/sys/fs/cgroup", group, "memory.max"))
			}
		}
	}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		if limit, ok := numberAfter(string(text), ""); ok {
			free = min(free, limit)
		}
	}
	return free
}

func numberAfter(text, label string) (int64, bool) {
	_, rest, _ := strings.Cut(text, label)
	for field := range strings.FieldsSeq(rest) {
		n, err := strconv.ParseInt(field, 10, 64)
		return n, err == nil
	}
	return 0, false
}
