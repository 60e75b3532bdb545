package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// stopOnSignal returns a context that ends with the first signal to stop, so that the command can cancel its
// statement, write to the journal and print its receipt. A second SIGINT or SIGTERM kills the process.
//
// SIGHUP asks to stop too, unless the command reloads on it or was started by nohup. It never kills, because a
// terminal that closes can send it twice.
func stopOnSignal(ctx context.Context, reloads bool) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !reloads && !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// surviveClosedPipes makes a write to a closed stdout or stderr an error. By default it kills the process,
// whatever that is doing to the database.
func surviveClosedPipes() { signal.Ignore(syscall.SIGPIPE) }
