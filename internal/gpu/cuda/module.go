package cuda

import (
	"context"
	"fmt"

	"github.com/tandemgraph/tandem/internal/gpu/device"
)

type module struct {
	owner  *openDevice
	handle uintptr
}

type kernel struct {
	owner  *openDevice
	name   string
	handle uintptr
	sizes  []int // of its parameters; empty if the driver, before 12.4, does not tell
}

func (d *openDevice) Compile(ctx context.Context, source, cacheDir string) (device.Module, error) {
	source = device.WithPrelude(source)
	versions := fmt.Sprint(d.version, d.compiler.major, d.compiler.minor)
	return device.Build[device.Module]{
		Key: append(options(d.arch), source, d.info.Model, versions),
		Compile: func(bool) (device.Module, []byte, error) {
			cubin, _, err := d.compiler.Build(source, d.arch)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", d.info.Name, err)
			}
			m, err := d.loadModule(cubin)
			return m, cubin, err
		},
		Load: d.loadModule,
	}.Run(ctx, cacheDir)
}

func (d *openDevice) loadModule(cubin []byte) (device.Module, error) {
	m := &module{owner: d}
	err := d.call("loading kernels", func() status {
		s := d.cu.LoadModule(&m.handle, &cubin[0])
		if s == success {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.modules = append(d.modules, m.handle)
		}
		return s
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) Kernel(name string) (device.Kernel, error) {
	d := m.owner
	k := &kernel{owner: d, name: name}
	err := d.call("finding kernel "+name, func() status {
		s := d.cu.GetFunction(&k.handle, m.handle, name)
		if s == success && d.cu.ParamInfo != nil {
			var offset, size uintptr
			for d.cu.ParamInfo(k.handle, uintptr(len(k.sizes)), &offset, &size) == success {
				k.sizes = append(k.sizes, int(size))
			}
		}
		return s
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (k *kernel) Name() string { return k.name }
