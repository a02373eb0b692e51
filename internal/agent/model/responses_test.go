package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARequestForATitleGetsNoCall(t *testing.T) {
	s := NewSession(oneCall())
	title := post(s, "/v1/responses", `{"tools":[{"name":"run"}],"text":{"format":{"type":"json_schema"}},"input":[{"role":"user","content":"tok"}]}`)
	assert.Contains(t, title.Body.String(), finalText)
	assert.Empty(t, s.Transcript().Exchanges)
}
