package clients

import (
	"database/sql"
	"math"
	"reflect"
	"testing"

	"github.com/cairn/cairn/db/internal/clients/internal/shop"
)

func TestSqlc(t *testing.T) {
	eachWay(t, func(t *testing.T, pool *sql.DB) {
		migrateUp(t, pool)
		q := shop.New(pool)
		given := shop.AddPersonParams{Email: "a@example.com", Plan: shop.PlanFree, Tags: []string{"a,b", `c\`, ""}, Settings: []byte(`{"on": true}`), Photo: []byte{0, 255}}
		person, err := q.AddPerson(ctx, given)
		check(t, err)
		if got := (shop.AddPersonParams{Email: person.Email, Plan: person.Plan, Tags: person.Tags, Settings: person.Settings, Photo: person.Photo}); !reflect.DeepEqual(got, given) {
			t.Errorf("stored %+v, and read %+v", given, got)
		}
		changed, err := q.ChangePlan(ctx, shop.ChangePlanParams{Email: "A@%", Plan: shop.NullPlan{Plan: shop.PlanPaid, Valid: true}})
		check(t, err)
		people, err := q.PeopleAmong(ctx, shop.PeopleAmongParams{Ids: []int64{person.ID, 99}, Tags: []string{`c\`}, Most: 10})
		check(t, err)
		if changed != 1 || len(people) != 1 || people[0].Plan != shop.PlanPaid {
			t.Errorf("changed %d, and found %+v", changed, people)
		}
		order, err := q.AddOrder(ctx, shop.AddOrderParams{PersonID: person.ID, Total: "19.99", Weight: math.Pi})
		check(t, err)
		if read, err := q.Order(ctx, order.ID); err != nil || read != order || read.Total != "19.99" || read.Weight != math.Pi {
			t.Errorf("stored %+v, and read %+v: %v", order, read, err)
		}
	})
}
