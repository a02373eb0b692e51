// Package deliver is the folder for reaching people: message is a post in no channel's markup, and notify sends it to
// Slack or a webhook, keeps issues and pull requests on GitHub, and pings a heartbeat URL.
//
// It may import config, agent, record and platform.
package deliver
