package gostruct

import "testing"

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{"ID": "id", "UserIDs": "user_ids", "HTTPStatus": "http_status", "P95Ms": "p95_ms"} {
		if got := snakeCase(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
