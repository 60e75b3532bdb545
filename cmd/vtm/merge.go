package main

import (
	"context"
	"strconv"

	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/vertica"
)

func addMerge(a *app) {
	var flags changeFlags
	var src merge.Source
	var path string
	cmd := a.command("merge", "Upsert a file, a table or a query into a table, writing only the rows that changed.",
		func(ctx context.Context) error {
			return flags.run(ctx, a, "merge", func(cfg vertica.Config, opt merge.Options) (*merge.Receipt, error) {
				if src.Streams < 1 {
					return nil, refusef("--streams must be from 1 to %d", merge.MaxStreams)
				}
				if path != "" {
					file, err := a.openInput(ctx, path)
					if err != nil {
						return nil, err
					}
					defer file.Close()
					src.File = file
				}
				return merge.Merge(ctx, cfg, opt, src)
			})
		},
		"vtm merge public.price --file price.csv",
		"zcat price.csv.gz | vtm merge price --file - --keep-last --execute",
		"vtm merge price --source-table stage.price --latest-by epoch,id --drain --execute",
		"vtm merge price --file big.csv.gz --streams 4 --slices 16 --then auto --execute")

	cmd.Flag("file", "Delimited text, plain or gzip; - is stdin.").PlaceHolder("PATH").StringVar(&path)
	cmd.Flag("source-table", "A table or view to merge.").PlaceHolder("NAME").StringVar(&src.Table)
	cmd.Flag("source-query", "A query to merge.").PlaceHolder("SQL").StringVar(&src.Query)
	flags.add(cmd, "The columns that identify a row. The default is the primary key, or else the only unique constraint.")
	cmd.Flag("latest-by", "Of the rows that share a key, the one with the greatest of these columns wins.").
		PlaceHolder("COLUMNS").SetValue((*nameList)(&src.LatestBy))
	cmd.Flag("keep-last", "Of the rows that share a key, the last in the file wins.").BoolVar(&src.KeepLast)
	cmd.Flag("require-optimized", "Refuse if the MERGE would not get the optimized plan.").BoolVar(&src.RequireOptimized)
	cmd.Flag("drain", "Delete the rows that were read from --source-table, in the same transaction.").BoolVar(&src.Drain)
	cmd.Flag("streams", "Load the file over this many connections, at most "+strconv.Itoa(merge.MaxStreams)+".").Default("1").IntVar(&src.Streams)
	cmd.Flag("staging-schema", "Where --streams creates its staging table. The default is the target's schema.").
		PlaceHolder("NAME").StringVar(&src.StagingSchema)

	addInputFlags(cmd, &src.Format)
}
