// Package deploy tests what an operator uses: the files in deploy/, metrics, logs, the doctor, and installing.
package deploy
