package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

const (
	secretBasic = "client_secret_basic"
	secretPost  = "client_secret_post"
)

// client is who Tamis is to an issuer.
type client struct {
	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"`
	Method string `json:"auth_method,omitempty"` // if the issuer chose one
}

// styles returns the ways to present the client, in the order to try them.
// Metadata lists what an issuer supports, not what this client was registered for.
func (c client) styles(supported []string) []oauth2.AuthStyle {
	if c.Method != "" {
		supported = []string{c.Method}
	}
	switch post := slices.Contains(supported, secretPost); {
	case c.Secret == "" || c.Method == "none" || post && !slices.Contains(supported, secretBasic):
		return []oauth2.AuthStyle{oauth2.AuthStyleInParams}
	case post || len(supported) == 0:
		return []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}
	}
	return []oauth2.AuthStyle{oauth2.AuthStyleInHeader}
}

// introduce returns the client for a sign-in that has none configured.
func (i *issuer) introduce(ctx context.Context, metadataURL, redirect string, scopes []string) (client, error) {
	const fix = "register a client there, and set oauth.client_id"
	if metadataURL != "" && i.ClientIDMetadataDocumentSupported {
		return client{ID: metadataURL}, nil
	}
	if i.RegistrationEndpoint == "" {
		return client{}, errors.New("the authorisation server does not let clients register themselves; " + fix)
	}
	wanted := &oauthex.ClientRegistrationMetadata{
		ClientName: "Tamis", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(scopes, " "),
		ResponseTypes: []string{"code"}, GrantTypes: []string{"authorization_code"}, TokenEndpointAuthMethod: i.registrationMethod(),
	}
	if len(i.GrantTypesSupported) == 0 || slices.Contains(i.GrantTypesSupported, "refresh_token") {
		wanted.GrantTypes = append(wanted.GrantTypes, "refresh_token")
	}
	got, err := oauthex.RegisterClient(ctx, i.RegistrationEndpoint, wanted, i.client())
	if err == nil {
		return client{ID: got.ClientID, Secret: got.ClientSecret, Method: got.TokenEndpointAuthMethod}, nil
	}
	if refused, ok := errors.AsType[*oauthex.ClientRegistrationError](err); ok {
		return client{}, fmt.Errorf("registering: %w; %s", i.refusal(refused.ErrorCode, refused.ErrorDescription), fix)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return client{}, fmt.Errorf("registering: %w", netguard.Redact(failed))
	}
	// The SDK's other errors quote the answer, which may hold a secret.
	return client{}, errors.New("the authorisation server did not accept Tamis's registration; " + fix)
}

func (i *issuer) registrationMethod() string {
	for _, method := range []string{"none", secretBasic, secretPost} {
		if slices.Contains(i.TokenEndpointAuthMethodsSupported, method) {
			return method
		}
	}
	return "none"
}
