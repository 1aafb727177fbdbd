package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"assent/approval/client"
)

// A refund runs only if people approve it, and only once.
func Example() {
	ctx := context.Background()
	host, err := client.New(client.Config{
		URL:    os.Getenv("ASSENT_URL"),
		ID:     os.Getenv("ASSENT_CLIENT_ID"),
		Secret: os.Getenv("ASSENT_CLIENT_SECRET"),
	})
	if err != nil {
		log.Fatal(err)
	}

	refund := client.Slots{"order": "A-17", "amount": "89.00"}
	asked, err := host.Create(ctx, client.Request{ActionType: "refund", SlotValues: refund})
	if err != nil {
		log.Fatal(err)
	}
	result, err := host.Wait(ctx, asked.TransactionID, func(r client.Result) {
		fmt.Printf("step %d of %d: %s\n", r.Step.Index, r.Step.Count, r.Step.URL)
	})
	if err != nil {
		log.Fatal(err)
	}
	if result.Outcome != client.Confirmed {
		log.Fatalf("not approved: %s", result.Outcome)
	}

	if err := host.Consume(ctx, asked.TransactionID, client.Use{ActionType: "refund", SlotValues: refund}); err != nil {
		log.Fatal(err)
	}
	fmt.Println("refunding order", refund["order"])
}
