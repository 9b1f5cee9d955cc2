// Package process shares out what one process has: its cores, its memory and its log.
package process
