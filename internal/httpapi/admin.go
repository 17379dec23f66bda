package httpapi

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
)

// Token is who a secret stands for.
type Token struct {
	Name    string `json:"name"`
	Role    string `json:"role" enum:"sender,viewer,operator,author,admin"`
	Source  string `json:"source,omitempty" doc:"The only source that it may send as."`
	Created string `json:"created" format:"date-time"`
	Revoked bool   `json:"revoked"`
}

// Tokens lists all tokens, oldest first.
type Tokens struct {
	Tokens []Token `json:"tokens"`
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Name   string `json:"name" maxLength:"100" pattern:"^[\\p{L}\\p{N}][\\p{L}\\p{N}_.:@+-]*$" patternDescription:"letters, digits and _.:@+-, from a letter or digit on" doc:"It is never used again, even after the token is revoked."`
	Role   string `json:"role" enum:"sender,viewer,operator,author,admin"`
	Source string `json:"source,omitempty" doc:"Binds a sender to one source."`
}

// NewToken is a token with its secret.
type NewToken struct {
	Token
	Secret string `json:"secret" doc:"It is shown only this once."`
}

const tarType = "application/x-tar"

func tokenOf(t node.Token) Token {
	return Token{t.Name, t.Role.String(), t.Source, timeText(t.Created), t.Revoked}
}

func (a *API) routeAdmin() {
	handle(a, route{id: "listTokens", pattern: "GET /v1/tokens", who: admins, summary: "List the tokens"},
		func(*exchange, *none) (Tokens, error) { return Tokens{each(a.node.Tokens(), tokenOf)}, nil })
	handle(a, route{id: "createToken", pattern: "POST /v1/tokens", who: admins, summary: "Create a token", status: http.StatusCreated}, a.createToken)
	handleRaw(a, route{
		id: "revokeToken", pattern: "DELETE /v1/tokens/{name}", who: admins, summary: "Revoke a token, with its sessions and tails",
		status: http.StatusNoContent,
	}, func(x *exchange, in *Named) error {
		if err := a.node.RevokeToken(x.token.Name, in.Name); err != nil {
			return err
		}
		return a.settle(x.context())
	})
	handle(a, route{id: "listAudit", pattern: "GET /v1/audit", who: operators, summary: "Read the audit log"}, a.defineAudit())
	handleRaw(a, route{
		id: "getBackup", pattern: "GET /v1/backup", who: admins, summary: "Download a backup of every event acknowledged so far",
		answers: map[int]content{http.StatusOK: {tarType: {Type: huma.TypeString, Format: "binary"}}},
	}, func(x *exchange, _ *none) error {
		if a.mesh.Divided() {
			return huma.Error409Conflict("a cluster of several partitions has no backup of its own, since Kafka holds its data: docs/cluster.md tells how to copy that")
		}
		x.Header().Set("Content-Type", tarType)
		x.Header().Set("Content-Disposition", `attachment; filename="eddy-backup.tar"`)
		return a.node.Backup(x.token.Name, x)
	})
}

func (a *API) createToken(x *exchange, in *struct{ Body TokenRequest }) (NewToken, error) {
	asked := node.Token{Name: in.Body.Name, Role: *valueNamed(in.Body.Role, node.Admin), Source: in.Body.Source}
	switch {
	case asked.Name == node.ServerActor:
		return NewToken{}, invalid("the audit log has the name %s for the server itself: choose another", node.ServerActor)
	case len(asked.Source) > intake.MaxLabelBytes:
		return NewToken{}, invalid("source is longer than the limit of %d bytes: shorten it", intake.MaxLabelBytes)
	}
	secret := node.NewSecret()
	if err := a.node.CreateToken(x.token.Name, asked, secret); err != nil {
		return NewToken{}, err
	}
	// The secret is shown only now, so it is not withheld for a partition that is away. That takes the token when it is back.
	_ = a.settle(x.context())
	created, _ := a.node.Authenticate(secret)
	return NewToken{tokenOf(created), secret}, nil
}
