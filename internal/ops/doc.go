// Package ops groups the packages that run jobs unattended: schedules, health, doctor, the delivery of a run, the alarms that need
// no workflow, the task queues' names and the local Temporal server. They know no particular job, and work from its description,
// job.Job.
//
// It may import report, deliver, config, agent, record and platform.
package ops
