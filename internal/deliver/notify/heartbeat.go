package notify

import (
	"context"
	"net/http"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// HeartbeatVar names the variable that holds a job's heartbeat URL, such as CANARY_HEARTBEAT_URL. Each job has its
// own, so that one job's pings cannot hide another's silence.
func HeartbeatVar(job string) string {
	return strings.ToUpper(strings.ReplaceAll(job, "-", "_")) + "_HEARTBEAT_URL"
}

// CheckHeartbeat reports what is wrong with a job's heartbeat URL, if it has one, without contacting it.
func CheckHeartbeat(job string) error {
	if address := secret.Get(HeartbeatVar(job)); address != "" {
		return checkURL(HeartbeatVar(job), address)
	}
	return nil
}

// Heartbeat pings the job's heartbeat URL, if it has one. The monitor behind that URL raises an alarm when the pings stop.
func Heartbeat(ctx context.Context, job string) error {
	address := secret.Get(HeartbeatVar(job))
	if err := CheckHeartbeat(job); address == "" || err != nil {
		return withoutURL("heartbeat", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return withoutURL("heartbeat", err)
	}
	response, err := successOnlyClient.Do(request)
	if err != nil {
		return withoutURL("heartbeat", err)
	}
	return response.Body.Close()
}
