// file_server ADDRESS:PORT FOLDER serves FOLDER/files with net/http, and logs to FOLDER/access.log.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	folder := os.Args[2]
	file, err := os.OpenFile(folder+"/access.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	access := log.New(file, "", log.LstdFlags)
	files := http.FileServer(http.Dir(folder + "/files"))
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(
		func(reply http.ResponseWriter, request *http.Request) {
			access.Println(request.RemoteAddr, request.Method, request.URL)
			files.ServeHTTP(reply, request)
		})))
}
