// Package deliver groups the packages that notify people. message defines a post independently of any channel's markup. notify
// sends it to Slack or a webhook, manages issues and pull requests on GitHub, and pings a heartbeat URL.
//
// It may import config, agent, record and platform.
package deliver
