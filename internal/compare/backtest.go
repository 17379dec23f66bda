package compare

// Backtest is a changed project's run over the past.
type Backtest struct {
	ID          string           `json:"id,omitempty"`
	State       string           `json:"state" enum:"running,done,failed,cancelled"`
	Progress    BacktestProgress `json:"progress"`
	Error       string           `json:"error,omitempty"`
	Events      uint64           `json:"events" doc:"How many stored events the strategies have been given so far."`
	Seconds     float64          `json:"seconds"`
	Comparisons []Comparison     `json:"comparisons" doc:"Empty until it is done."`
	Notes       []string         `json:"notes" doc:"What it could not try, and what of the past is missing."`
}

// BacktestProgress is how much has been read, in units that mean nothing else.
type BacktestProgress struct {
	Done  uint64 `json:"done"`
	Total uint64 `json:"total"`
}

// The states of a [Backtest].
const (
	Running   = "running"
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)
