//go:build linux

package main

import (
	"errors"
	"flag"

	"github.com/nats-io/nats-server/v2/server"
	"go.etcd.io/etcd/server/v3/embed"
)

var (
	etcdConfig      = flag.String("serve-etcd", "", "used by bench itself: be an etcd member with this configuration")
	natsConfig      = flag.String("serve-nats", "", "used by bench itself: be a NATS server with this configuration")
	responderConfig = flag.String("serve-responder", "", "used by bench itself: as -serve-nats, and answer beats")
)

// serveIfChild returns nil at once, unless this process was started to be a server.
func serveIfChild() error {
	switch {
	case *etcdConfig != "":
		return serveEtcd(*etcdConfig)
	case *natsConfig != "":
		return serveNATS(*natsConfig, func(*server.Server) error { return nil })
	case *responderConfig != "":
		return serveNATS(*responderConfig, respond)
	}
	return nil
}

func serveEtcd(path string) error {
	config, err := embed.ConfigFromFile(path)
	if err != nil {
		return err
	}
	member, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	return <-member.Err()
}

func serveNATS(path string, started func(*server.Server) error) error {
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.Start()
	if err := started(s); err != nil {
		return err
	}
	s.WaitForShutdown()
	return errors.New("the NATS server stopped")
}
