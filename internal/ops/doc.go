// Package ops is the folder for running jobs unattended. It knows a job only by its description, job.Job.
// Here are the schedules, health, doctor, the delivery of a run, the alarms that need no workflow, the task queues'
// names and the local Temporal server.
//
// It may import report, deliver, config, agent, record and platform.
package ops
