//go:build linux

package main

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	riverPool     = 24
	riverCooldown = time.Millisecond
	// riverPoll replaces a default of a second. River sends no notification for
	// a job that follows another within the cooldown, so the last could wait that long.
	riverPoll = 5 * time.Millisecond
)

// riverJob holds what an item of Muster's does.
type riverJob struct {
	Title string `json:"title"`
}

func (riverJob) Kind() string { return "bench" }

type riverSystem struct {
	pool   *pgxpool.Pool
	logger *slog.Logger
	adder  *river.Client[pgx.Tx]
	worker *river.Client[pgx.Tx]
}

func startRiver(ctx context.Context, running *processes) (system, error) {
	url, err := startPostgres(ctx, running)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = riverPool
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	r := &riverSystem{pool: pool, logger: slog.New(slog.NewTextHandler(serverLog(), nil))}
	if err := r.prepare(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *riverSystem) prepare(ctx context.Context) error {
	if err := until(ctx, r.pool.Ping); err != nil {
		return err
	}
	driver := riverpgxv5.New(r.pool)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: r.logger})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	r.adder, err = river.NewClient(driver, &river.Config{FetchCooldown: riverCooldown, Logger: r.logger})
	if err != nil {
		return err
	}
	return r.connectAll(ctx)
}

// connectAll fills the pool, so that no workload is charged for connecting.
func (r *riverSystem) connectAll(ctx context.Context) error {
	for range riverPool {
		conn, err := r.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
	}
	return nil
}

func (r *riverSystem) close() { r.pool.Close() }

// fill also gives the planner the statistics that it would have of a queue that had stood a while.
func (r *riverSystem) fill(ctx context.Context, count int) error {
	jobs := slices.Repeat([]river.InsertManyParams{{Args: riverJob{Title: itemTitle}}}, count)
	if _, err := r.adder.InsertManyFast(ctx, jobs); err != nil {
		return err
	}
	_, err := r.pool.Exec(ctx, "VACUUM ANALYZE river_job")
	return err
}

func (r *riverSystem) adders(ctx context.Context, _ int) (func(int) error, error) {
	return func(int) error {
		_, err := r.adder.Insert(ctx, riverJob{Title: itemTitle}, nil)
		return err
	}, nil
}

func (r *riverSystem) workers(_ context.Context, count int, handle func()) (func(context.Context) error, error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[riverJob]) error {
		handle()
		return nil
	}))
	var err error
	r.worker, err = river.NewClient(riverpgxv5.New(r.pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: count}},
		FetchCooldown: riverCooldown, FetchPollInterval: riverPoll, Logger: r.logger,
	})
	return func(ctx context.Context) error {
		if err := r.worker.Start(ctx); err != nil {
			return err
		}
		<-ctx.Done()
		<-r.worker.Stopped()
		return ctx.Err()
	}, err
}

// flush stops the workers. River otherwise keeps its last few completions for up to 250 ms.
func (r *riverSystem) flush(ctx context.Context) {
	go r.worker.Stop(ctx) //nolint:errcheck // It fails only when ctx ends.
}

func (r *riverSystem) tally(ctx context.Context) (t tally, err error) {
	const query = `SELECT count(*) FILTER (WHERE state = 'completed'), count(*) FILTER (WHERE state <> 'completed')
		FROM river_job`
	err = r.pool.QueryRow(ctx, query).Scan(&t.done, &t.other)
	return t, err
}
