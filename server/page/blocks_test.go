package page

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vtm/vtm/storage"
)

func randomContainers(random *rand.Rand, site string, n int) []storage.Container {
	containers := make([]storage.Container, n)
	for i := range containers {
		rows := 1 + random.Int64N(1<<random.IntN(24))
		containers[i] = storage.Container{
			Site:  site,
			Rows:  rows,
			Bytes: rows * random.Int64N(40),
			WOS:   random.IntN(50) == 0,
		}
		if random.IntN(3) == 0 {
			containers[i].Deleted = random.Int64N(rows + 1)
		}
	}
	return containers
}

func TestBlocksHoldEveryContainerAndDoNotOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		containers := randomContainers(random, "node1", random.IntN(1<<random.IntN(11)))
		var want, got storage.Container
		for _, c := range containers {
			add(&want, c)
		}
		limit := random.IntN(blocksPerTile)
		tile := drawTile(containers, want.Bytes*(1+random.Int64N(3)), limit)

		const slack = 0.03 // positions are rounded
		var count int64
		for i, a := range tile.Blocks {
			add(&got, a.Container)
			count += a.Count
			inside := a.X >= 0 && a.Y >= 0 && a.X+a.W <= tileWidth+slack && a.Y+a.H <= tileHeight+slack
			if !inside || !(a.W > 0 && a.H > 0) {
				t.Fatalf("a block lies outside its tile: %+v", a)
			}
			if shadeOf(a.Container) != a.Shade {
				t.Fatalf("a block has the wrong shade: %+v", a)
			}
			for _, b := range tile.Blocks[:i] {
				if min(a.X+a.W, b.X+b.W)-max(a.X, b.X) > slack && min(a.Y+a.H, b.Y+b.H)-max(a.Y, b.Y) > slack {
					t.Fatalf("blocks overlap: %+v and %+v", a, b)
				}
			}
		}
		holdsAll := got == want && count == int64(len(containers)) && tile.ROS+tile.WOS == count
		if !holdsAll || len(tile.Blocks) > limit+2*len(shades) {
			t.Fatalf("%d blocks hold %d containers, %+v; want %d, %+v",
				len(tile.Blocks), count, got, len(containers), want)
		}
	}
}

func TestAreaIsBytesOnOneScale(t *testing.T) {
	table := &storage.Table{Projections: []storage.Projection{{ID: 1}}}
	tiles := drawContainers(table, storage.Cluster{}, func(int64) []storage.Container {
		return []storage.Container{
			{Site: "a", Bytes: 100},
			{Site: "a", Bytes: 600},
			{Site: "a", Bytes: 300},
			{Site: "b", Bytes: 250},
		}
	})[0].Tiles
	blocks := slices.Concat(tiles[0].Blocks, tiles[1].Blocks)
	for i, want := range []float64{0.6, 0.3, 0.1, 0.25} {
		if got := blocks[i].W * blocks[i].H / (tileWidth * tileHeight); math.Abs(got-want) > 0.001 {
			t.Errorf("%d bytes cover %.3f of a tile, want %v", blocks[i].Bytes, got, want)
		}
	}
}

func TestShades(t *testing.T) {
	for deleted, want := range map[int64]string{
		0:    "none",
		1:    "under 10%",
		99:   "under 10%",
		100:  "10–25%",
		250:  "25–50%",
		500:  "50% or more",
		1000: "50% or more",
	} {
		if got := shades[shadeOf(storage.Container{Rows: 1000, Deleted: deleted})].Text; got != want {
			t.Errorf("%d of 1000 rows dead: %s, want %s", deleted, got, want)
		}
	}
}

// crowdedTable is the page of two buddies with 1,000 containers on each of 16 nodes.
func crowdedTable() *view {
	random := rand.New(rand.NewPCG(3, 4))
	table := &storage.Table{
		Projections: []storage.Projection{{ID: 1, Name: "t_b0", UpToDate: true}, {ID: 2, Name: "t_b1", UpToDate: true}},
	}
	maps := drawContainers(table, storage.Cluster{}, func(int64) (all []storage.Container) {
		for node := range 16 {
			all = append(all, randomContainers(random, fmt.Sprintf("v_dw_node%04d", node+1), 1000)...)
		}
		return all
	})
	return &view{Health: &health{}, Table: &tablePage{Table: table, Maps: maps, Shades: shades, HasWOS: true}}
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func TestCrowdedTableStaysLight(t *testing.T) {
	var size byteCounter
	if err := templates().ExecuteTemplate(&size, "layout.html", crowdedTable()); err != nil || size > 300<<10 {
		t.Errorf("the page has %d bytes; error %v", size, err)
	}
}
