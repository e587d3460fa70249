//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/muster/muster/pkg/muster/load"
)

type etcdSystem struct {
	running *processes
	client  *clientv3.Client
	leases  []clientv3.LeaseID
	next    int
}

func startEtcd(ctx context.Context, running *processes) (system, error) {
	addrs, err := freeAddrs(2 * *members)
	if err != nil {
		return nil, err
	}
	clients, peers := addrs[:*members], addrs[*members:]
	var cluster []string
	for i, peer := range peers {
		cluster = append(cluster, fmt.Sprintf("m%d=http://%s", i, peer))
	}
	for i := range clients {
		err = errors.Join(err, running.serve("-serve-etcd", fmt.Sprintf(
			"name: m%d\ndata-dir: %s/m%[1]d\nlisten-client-urls: http://%[3]s\nadvertise-client-urls: http://%[3]s\n"+
				"listen-peer-urls: http://%[4]s\ninitial-advertise-peer-urls: http://%[4]s\ninitial-cluster: "+
				"%[5]s\nlog-level: error\n",
			i, running.dir, clients[i], peers[i], strings.Join(cluster, ","))))
	}
	if err != nil {
		return nil, err
	}
	e := &etcdSystem{running: running}
	// Reconnect as promptly as a Muster client does, or a restart would be charged for the backoff.
	prompt := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff: backoff.Config{
			BaseDelay: 50 * time.Millisecond, Multiplier: 1, MaxDelay: 50 * time.Millisecond,
		},
		MinConnectTimeout: time.Second,
	})
	e.client, err = clientv3.New(clientv3.Config{
		Endpoints: clients, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{prompt},
	})
	if err != nil {
		return nil, err
	}
	return e, until(ctx, e.useLeader)
}

// useLeader spares every request a hop, since only the leader renews leases.
func (e *etcdSystem) useLeader(ctx context.Context) error {
	for _, endpoint := range e.client.Endpoints() {
		if status, err := e.client.Status(ctx, endpoint); err == nil && status.Leader == status.Header.MemberId {
			e.client.SetEndpoints(endpoint)
			return e.serving(ctx)
		}
	}
	return errors.New("etcd has no leader")
}

func (e *etcdSystem) processes() *processes { return e.running }
func (e *etcdSystem) close()                { _ = e.client.Close() }

func (e *etcdSystem) serving(ctx context.Context) error {
	_, err := e.client.Txn(ctx).Then(clientv3.OpPut("ping", ""), clientv3.OpGet("ping")).Commit()
	return err
}

func (e *etcdSystem) session(ctx context.Context, i int, grace time.Duration) (clientv3.LeaseID, error) {
	lease, err := e.client.Grant(ctx, int64(grace.Seconds()))
	if err != nil {
		return 0, err
	}
	_, err = e.client.Put(ctx, fmt.Sprintf("session/%s/%x", load.Agent(i), lease.ID), "starting",
		clientv3.WithLease(lease.ID))
	return lease.ID, err
}

func (e *etcdSystem) open(ctx context.Context, i int, andClose bool) error {
	lease, err := e.session(ctx, i, 3*time.Hour)
	if err == nil && andClose {
		_, err = e.client.Revoke(ctx, lease)
	}
	return err
}

func (e *etcdSystem) grow(ctx context.Context, count int, grace time.Duration) error {
	first := len(e.leases)
	e.leases = append(e.leases, make([]clientv3.LeaseID, count)...)
	return load.Each(ctx, count, func(i int) (err error) {
		e.leases[first+i], err = e.session(ctx, first+i, grace)
		return err
	})
}

// beat pipelines over one stream, which is what the client's own KeepAlive uses.
func (e *etcdSystem) beat(ctx context.Context, count int) error {
	group, ctx := errgroup.WithContext(ctx)
	stream, err := pb.NewLeaseClient(e.client.ActiveConnection()).LeaseKeepAlive(ctx)
	if err != nil {
		return err
	}
	group.Go(func() error {
		for range count {
			e.next %= len(e.leases)
			if err := stream.Send(&pb.LeaseKeepAliveRequest{ID: int64(e.leases[e.next])}); err != nil {
				return err
			}
			e.next++
		}
		return nil
	})
	group.Go(func() error {
		for range count {
			if answer, err := stream.Recv(); err != nil || answer.TTL <= 0 {
				return errors.Join(errors.New("a lease was not renewed"), err)
			}
		}
		return nil
	})
	return group.Wait()
}

func (e *etcdSystem) live(ctx context.Context) (int, error) {
	keys, err := e.client.Get(ctx, "session/", clientv3.WithPrefix(), clientv3.WithCountOnly())
	if err != nil {
		return 0, err
	}
	return int(keys.Count), nil
}

func (e *etcdSystem) pairs(ctx context.Context, workers int) (func(int) error, error) {
	leases := make([]clientv3.LeaseID, workers)
	err := load.Each(ctx, workers, func(i int) (err error) {
		leases[i], err = e.session(ctx, i, time.Hour)
		return err
	})
	return func(worker int) error {
		key := fmt.Sprint("lock/", worker)
		taken, err := e.client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision(key), "=", 0)).
			Then(clientv3.OpPut(key, "", clientv3.WithLease(leases[worker]))).Commit()
		if err != nil || !taken.Succeeded {
			return errors.Join(errors.New("the lock was not taken"), err)
		}
		_, err = e.client.Delete(ctx, key)
		return err
	}, err
}

func (e *etcdSystem) watch(ctx context.Context, apart bool, seen func()) (err error) {
	client := e.client
	if apart {
		client, err = clientv3.New(clientv3.Config{Endpoints: e.client.Endpoints(), Logger: zap.NewNop()})
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = client.Close() })
	}
	changes := client.Watch(ctx, "lock/", clientv3.WithPrefix(), clientv3.WithCreatedNotify())
	created := <-changes
	go func() {
		for change := range changes {
			for range change.Events {
				seen()
			}
		}
	}()
	return created.Err()
}
