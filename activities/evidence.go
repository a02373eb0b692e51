package activities

import (
	"context"

	"github.com/hookcanary/hookcanary/internal/courier"
)

// Store puts a sandbox worker's evidence into its run's folder.
func (h *Home) Store(ctx context.Context, parcel courier.Parcel) error {
	return classify(ctx, courier.Receive(h.Config.Work, parcel))
}
