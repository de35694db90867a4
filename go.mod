module github.com/flyball-go/flyball

go 1.26.0
