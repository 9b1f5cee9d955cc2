// Package export writes what is stored for readers outside Doorstep: pages as JSON Lines or WARC,
// a site's timeline, the audit log, the transparency report and signed statements.
package export
