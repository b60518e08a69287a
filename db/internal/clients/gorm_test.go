package clients

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
)

type Customer struct {
	gorm.Model
	Email    string `gorm:"uniqueIndex;not null"`
	Code     string `gorm:"unique"`
	Active   bool   `gorm:"default:true"`
	Age      int    `gorm:"check:age >= 0;comment:in years"`
	Score    float64
	Photo    []byte
	Tags     pq.StringArray `gorm:"type:text[]"`
	Invoices []Invoice      `gorm:"constraint:OnDelete:CASCADE"`
	Groups   []Group        `gorm:"many2many:memberships"`
}

type Invoice struct {
	ID         uint
	CustomerID uint   `gorm:"index"`
	Total      string `gorm:"type:numeric(10,2)"`
}

type Group struct {
	ID   int32
	Name string
}

// laterInvoice is Invoice in the program's next version.
type laterInvoice struct {
	Invoice
	Note  string `gorm:"size:100;default:none"`
	Total string `gorm:"type:numeric(12,3)"`
}

func (laterInvoice) TableName() string { return "invoices" }

// changeLog keeps the statements that are not queries.
type changeLog struct {
	logger.Interface
	statements []string
}

func (l *changeLog) Trace(_ context.Context, _ time.Time, statement func() (string, int64), _ error) {
	if text, _ := statement(); !strings.HasPrefix(strings.TrimSpace(text), "SELECT") {
		l.statements = append(l.statements, text)
	}
}

func TestGORM(t *testing.T) {
	test := func(t *testing.T, config postgres.Config) {
		changes := &changeLog{Interface: logger.Discard}
		orm, err := gorm.Open(postgres.New(config), &gorm.Config{TranslateError: true, Logger: changes})
		check(t, err)
		pool, err := orm.DB()
		check(t, err)
		defer pool.Close()
		check(t, orm.AutoMigrate(&Customer{}, &Invoice{}, &Group{}))
		changes.statements = nil
		check(t, orm.AutoMigrate(&Customer{}, &Invoice{}, &Group{}))
		if changes.statements != nil {
			t.Errorf("a second migration runs %q", changes.statements)
		}
		if m := orm.Migrator(); !m.HasTable(&Customer{}) || !m.HasIndex(&Customer{}, "Email") || !m.HasConstraint(&Customer{}, "Invoices") {
			t.Error("the migrator misses a table, an index or a constraint")
		}
		useGORM(t, orm)
		check(t, orm.AutoMigrate(&laterInvoice{}))
		expect(t, pool, "SELECT total || note FROM invoices", "12.500none")
		check(t, orm.Migrator().DropTable("memberships", &Customer{}, &Invoice{}, &Group{}))
		expect(t, pool, tableNames, "")
	}
	eachWay(t, func(t *testing.T, pool *sql.DB) { test(t, postgres.Config{DriverName: "cairn", Conn: pool}) })
	t.Run("pgx", func(t *testing.T) { test(t, postgres.Config{DSN: "user=anyone port=5432 host=" + served(t).Dir()}) })
}

func useGORM(t *testing.T, orm *gorm.DB) {
	made := Customer{
		Email: "a@example.com", Score: math.Pi * 1e-30, Photo: []byte{0, '\\', 255}, Tags: []string{"x", `y "z"`, "NULL"},
		Invoices: []Invoice{{Total: "12.50"}}, Groups: []Group{{Name: "early"}},
	}
	check(t, orm.Create(&made).Error)
	var read Customer
	check(t, orm.Preload(clause.Associations).First(&read, "email = ?", made.Email).Error)
	if read.Model = made.Model; !reflect.DeepEqual(read, made) {
		t.Errorf("stored %+v, and read %+v", made, read)
	}
	for want, row := range map[error]any{
		gorm.ErrDuplicatedKey:           &Customer{Email: made.Email, Code: "b"},
		gorm.ErrCheckConstraintViolated: &Customer{Email: "c@example.com", Code: "c", Age: -1},
		gorm.ErrForeignKeyViolated:      &Invoice{CustomerID: 99, Total: "1"},
	} {
		if err := orm.Create(row).Error; !errors.Is(err, want) {
			t.Errorf("%v is not %v", err, want)
		}
	}
	check(t, orm.Transaction(func(tx *gorm.DB) error {
		nested := tx.Transaction(func(tx *gorm.DB) error {
			return errors.Join(tx.Create(&Group{Name: "undone"}).Error, tx.Create(&Customer{Email: made.Email}).Error)
		})
		if nested == nil {
			return errors.New("a repeated key was stored")
		}
		return tx.Model(&made).Update("age", gorm.Expr("age + ?", 7)).Error
	}))
	made.Age = 8
	check(t, orm.Omit(clause.Associations).Clauses(clause.OnConflict{UpdateAll: true}).Create(&made).Error)
	var groups int64
	check(t, errors.Join(orm.Model(&Group{}).Count(&groups).Error, orm.Last(&read).Error, orm.Delete(&made).Error))
	if groups != 1 || read.Age != 8 || !errors.Is(orm.First(&Customer{}).Error, gorm.ErrRecordNotFound) {
		t.Errorf("there are %d groups, and the age is %d", groups, read.Age)
	}
}
