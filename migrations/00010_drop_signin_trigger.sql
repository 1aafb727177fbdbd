-- +goose Up

-- approval/identity now ends a person's sign-in links when they lose an e-mail address.
DROP TRIGGER void_mailed_links ON accounts;
DROP FUNCTION void_mailed_links();
