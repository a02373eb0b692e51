package sandbox

import (
	"slices"

	"github.com/docker/docker/api/types/container"
)

// Grants widen what a container may do. The zero value grants nothing.
type Grants struct {
	// Root gives commands that run as root what a package manager needs. Other users gain nothing by it.
	Root bool
	// Capabilities, such as SYS_ADMIN, serve root and the image's setuid programs. They imply Root.
	Capabilities []string
	// Devices are paths on the engine's host, such as /dev/fuse.
	Devices []string
}

var rootCapabilities = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETUID"}

func (g Grants) apply(config *container.Config, host *container.HostConfig) {
	if g.Root || len(g.Capabilities) > 0 {
		host.CapAdd = slices.Concat(rootCapabilities, g.Capabilities)
		// A command can have no more than the container's first process is permitted, and only root's is permitted any.
		config.User = "0:0"
	}
	if len(g.Capabilities) > 0 {
		// Helpers such as fusermount are setuid.
		host.SecurityOpt = nil
	}
	if slices.Contains(g.Capabilities, "SYS_ADMIN") {
		// Docker's AppArmor profile denies every mount.
		host.SecurityOpt = []string{"apparmor=unconfined"}
	}
	for _, path := range g.Devices {
		host.Devices = append(host.Devices, container.DeviceMapping{PathOnHost: path, PathInContainer: path, CgroupPermissions: "rw"})
	}
}
