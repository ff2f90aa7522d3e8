provider "google" {
  project      = "demo"
  region       = "us-east4"
  zone         = "us-east4-a"
  access_token = "unused"
}
