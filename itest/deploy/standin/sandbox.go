//go:build linux

package main

import (
	"cmp"
	"os"
	osuser "os/user"
	"strconv"
	"strings"
)

// dynamicUser is in systemd's range for them, and owns nothing beforehand.
var dynamicUser = user{61184, 61184}

func (u unit) setUser(b *box, dynamic bool) {
	name := u.one("User")
	understand(dynamic == (name == ""), "a unit with no user, or with both kinds")
	if dynamic {
		b.User = dynamicUser
		return
	}
	account := must(osuser.Lookup(name))
	b.User = parseUser(account.Uid + ":" + account.Gid)
	b.Env["USER"], b.Env["HOME"] = name, account.HomeDir
}

// confine applies the settings that a dynamic user also implies, and the like.
func (u unit) confine(b *box, dynamic bool) {
	b.Umask = int(octal(u.one("UMask"), "022"))
	b.ReadOnly = u.is("ProtectSystem", "strict") || dynamic
	b.NoNewPrivileges = u.is("NoNewPrivileges", "yes") || dynamic
	kept := u.take("CapabilityBoundingSet")
	understand(len(kept) == 0, kept)
	b.NoCapabilities = kept != nil
	if u.is("PrivateTmp", "yes") || dynamic {
		private := makeDir(must(os.MkdirTemp(stateDir, "tmp")), user{}, os.ModeSticky|0o777)
		b.Mounts = append(b.Mounts, mount{private, "/tmp", false})
	}
	if u.is("ProtectHome", "yes") {
		closed := makeDir(stateDir+"closed", user{}, 0)
		b.Mounts = append(b.Mounts, mount{closed, "/home", true}, mount{closed, "/root", true})
	}
}

func (u unit) addDirectories(b *box) {
	mode := os.FileMode(octal(u.one("StateDirectoryMode"), "755"))
	if name := u.one("StateDirectory"); name != "" {
		dir := makeDir("/var/lib/"+name, b.User, mode)
		b.Mounts = append(b.Mounts, mount{dir, dir, false})
		b.Env["STATE_DIRECTORY"] = dir
	}
	for _, credential := range u.take("LoadCredential") { // Root reads each, and the user gets a copy.
		name, path, _ := strings.Cut(credential, ":")
		makeDir("/run/credentials", user{}, 0o755)
		dir := makeDir("/run/credentials/"+u.name, b.User, 0o500)
		write(dir+"/"+name, read(path), b.User, 0o400)
		b.Env["CREDENTIALS_DIRECTORY"] = dir
	}
}

func octal(text, otherwise string) uint64 {
	return must(strconv.ParseUint(cmp.Or(text, otherwise), 8, 12))
}
