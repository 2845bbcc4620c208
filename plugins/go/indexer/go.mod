module probe/indexer

go 1.22
